"""How the claims of Berk, Plan and Yilmaz are measured. The modules mirror those of `theory.berk`."""
