"""Computations that only this paper needs."""
