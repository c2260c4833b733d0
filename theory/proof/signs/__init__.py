"""Proofs that a smooth term is positive on a box: the search, and the methods that it tries."""
