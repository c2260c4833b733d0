"""Exact samplers for the conjectures in this folder. Those that do not read A or z cost the same at every N."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit


def normal(draw: Any) -> float:
    """A standard normal."""
    return draw.rng.standard_normal()


def lognormal(draw: Any) -> float:
    """exp(sigma·Z) for a standard normal Z."""
    return draw.rng.lognormal(0, draw.at["sigma"])


def chi_square(draw: Any) -> float:
    """The squared length of N standard normals."""
    return draw.rng.chisquare(draw.at["N"])


def t_statistic(draw: Any) -> float:
    """The one-sample t statistic of N standard normals."""
    return draw.rng.standard_t(draw.at["N"] - 1)


def random_walk(draw: Any) -> float:
    """The sum of N random signs."""
    return 2 * draw.rng.binomial(draw.at["N"], 0.5) - draw.at["N"]


def cauchy_mean(draw: Any) -> float:
    """The average of N standard Cauchy variables, which is standard Cauchy."""
    return draw.rng.standard_cauchy()


def least_uniform(draw: Any) -> float:
    """The least of N uniforms on (0, 1). It is also the upper tail probability of the largest of any N draws."""
    return -math.expm1(-draw.rng.standard_exponential() / draw.at["N"])


def largest_normal(draw: Any) -> float:
    """The largest magnitude of N standard normals."""
    return -ndtri(least_uniform(draw) / 2)


def largest_exponential(draw: Any) -> float:
    """The largest of N exponentials of mean 1."""
    return -math.log(least_uniform(draw))


def largest_student(draw: Any) -> float:
    """The largest magnitude of N Student variables with df degrees of freedom, not rescaled."""
    return -stdtrit(draw.at["df"], least_uniform(draw) / 2)


def biased_mean_loss(draw: Any) -> float:
    """The squared error of an average of N standard normals with a bias added. Its mean is 1/N + bias²."""
    return (draw.at["bias"] + draw.rng.standard_normal() / math.sqrt(draw.at["N"])) ** 2


def james_stein_loss(draw: Any) -> float:
    """The squared error of the James–Stein estimator of N normal means that are all zero."""
    energy = chi_square(draw)
    return (energy - (draw.at["N"] - 2)) ** 2 / energy


def hard_threshold_loss(draw: Any) -> float:
    """The squared error per entry of hard thresholding at lam, on N normals of mean mu and variance 1."""
    y = draw.at["mu"] + draw.rng.standard_normal(draw.at["N"])
    return float(np.mean((y * (np.abs(y) > draw.at["lam"]) - draw.at["mu"]) ** 2))


def shrinkage_loss(draw: Any) -> float:
    """The squared error per entry of shrink·y, on N normals y of mean 1 and variance 1."""
    return float(np.mean((draw.at["shrink"] * (1 + draw.rng.standard_normal(draw.at["N"])) - 1) ** 2))


def least_singular_value(draw: Any) -> float:
    """Of the model's matrix."""
    return float(np.linalg.svd(draw.A, compute_uv=False)[-1])


def largest_singular_value(draw: Any) -> float:
    """Of the model's matrix."""
    return float(np.linalg.svd(draw.A, compute_uv=False)[0])
