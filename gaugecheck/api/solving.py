from numerics import Model, Solution, Uncertified, loss_curves, make_gauge, solve
from numerics.gauges import gauge
