"""From a table of draws to findings: confidence intervals, a rule for each form of statement, and the judge."""
