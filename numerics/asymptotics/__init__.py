"""The formulas for the risk of a model, with the conditions under which they hold."""
