"""The paper's symbols. The model is y = A·x₀ + η·z, and of several minimisers the farthest from x₀ counts."""

from sympy import E, log

from theory.statement import BigOmega, Toward
from theory.statistic import Mean
from theory.symbols import Named

N = Named("N", "N", "entries of the signal")
m = Named("m", "m", "measurements")
s = Named("s", "s", "non-zero entries of the signal")
eta = Named("eta", r"\eta", "noise level")
tau = Named("tau", r"\tau", "parameter of LS, the bound on the norm")
tau_star = Named("tau_star", r"\tau^{*}", "norm of the signal")
lam = Named("lam", r"\lambda", "parameter of QP, in units of η")
ell = Named("ell", r"\ell", "effective dimension", s * log(E * N / s))

L_ls = Named("L_ls", r"\hat{L}", "loss ‖x − x₀‖²/η² of the LS minimiser farthest from x₀")
L_qp = Named("L_qp", r"L^{\sharp}", "loss ‖x − x₀‖²/η² of QP")
L_bp = Named("L_bp", r"\tilde{L}", "loss ‖x − x₀‖²/η² of BP")
R_ls = Named("R_ls", r"\hat{R}", "risk of LS", Mean(L_ls))
R_qp = Named("R_qp", r"R^{\sharp}", "risk of QP", Mean(L_qp))
R_bp = Named("R_bp", r"\tilde{R}", "risk of BP", Mean(L_bp))

low_noise = Toward(eta, 0)
additive = s + log(N)  # the near miss of s·log(N/s) that only a sweep of both can refute
enough_rows = BigOmega(m, ell)
NORMALISED = "A has independent isotropic subgaussian rows, divided by √m"
