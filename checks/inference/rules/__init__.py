"""The decision rules, one for each form of statement. None knows of any particular claim."""
