"""Limits and orders: a proof by expansion or by a uniform bound, or a family along which they fail."""
