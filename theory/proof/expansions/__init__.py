"""Asymptotic expansions of smooth formulas, from which every limit comes."""
