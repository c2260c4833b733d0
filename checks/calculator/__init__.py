"""A claim at given numbers, as `gaugecheck show --at` prints it: its bound, or where it holds."""
