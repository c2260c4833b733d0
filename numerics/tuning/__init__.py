"""The parameter of least risk, found by simulation."""
