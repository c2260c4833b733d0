"""How Stojnic's claims are measured. The modules mirror those of `theory.stojnic`."""
