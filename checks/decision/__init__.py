"""From a claim and its experiments to a result: draw, judge, and draw again until it is decided."""
