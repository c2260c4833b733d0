from theory.claims import Claim, Paper
