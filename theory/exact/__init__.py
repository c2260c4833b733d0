"""Numbers that can be trusted, for the parser and the prover: formulas as trees, enclosed at points and over boxes."""
