"""Smooth formulas in a normal form, and the exact algebra and calculus on them."""
