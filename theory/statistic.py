"""Numbers made from many draws. Inside one, a measured symbol is a single draw; outside, it is its mean."""

import sympy as sp

from theory.symbols import Templated


class Statistic(Templated, sp.Expr):
    is_commutative = is_real = True


class Mean(Statistic):
    tex, text = r"\mathbb{{E}}\left[{}\right]", "mean({})"


class Variance(Statistic):
    tex, text = r"\mathrm{{Var}}\left[{}\right]", "var({})"


class Median(Statistic):
    tex, text = r"\mathrm{{median}}\left[{}\right]", "median({})"


class Quantile(Statistic):
    """`Quantile(X, q)`."""

    tex, text = r"\mathrm{{quantile}}_{{{1}}}\left[{0}\right]", "quantile({}, {})"


class Prob(Statistic):
    """The probability of a condition on one draw."""

    tex, text = r"\mathbb{{P}}\left[{}\right]", "prob({})"


class Extremum(Statistic):
    """The extreme value over the sweep of a symbol. It is taken over the grid, not between its points."""


class Sup(Extremum):
    """`Sup(expression, symbol)`."""

    tex, text = r"\sup_{{{1}}}\left[{0}\right]", "sup({}, {})"


class Inf(Extremum):
    """`Inf(expression, symbol)`."""

    tex, text = r"\inf_{{{1}}}\left[{0}\right]", "inf({}, {})"
