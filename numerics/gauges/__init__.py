"""Gauges: the catalogue, users' own, and the operations that derive from `value` and `prox`."""

from gaugecheck.names import entries
from numerics.gauges.base import FullGauge, Gauge
from numerics.gauges.catalogue import CATALOGUE
from numerics.gauges.custom import self_test
from numerics.gauges.formula import gauge, make_gauge
from numerics.gauges.group import Group
from numerics.gauges.l1 import L1Family

__all__ = ["CATALOGUE", "FullGauge", "Gauge", "Group", "L1Family", "gauge", "make_gauge", "self_test"]

CATALOGUE.update(entries(__name__, FullGauge))
