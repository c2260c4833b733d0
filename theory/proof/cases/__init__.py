"""A statement's domain, cut into regions on each of which its formulas become smooth terms."""
