"""Formulas between their forms: text is parsed into sympy objects, which are printed or evaluated in floating point."""
