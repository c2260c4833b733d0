"""Identities and inequalities: a proof in every case of the domain, or a counterexample."""
