"""Figures 1–15 of Berk, Plan and Yilmaz: for each, its settings, its panels and what the paper says of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import cycle

import numpy as np

from checks.figures import Assertion, Exhibit, Job, Made, Scale, one_point, simulate
from checks.papers.berk.figures import assertions as says
from checks.papers.berk.figures.curves import Smoothing, Study
from checks.papers.berk.figures.draws import PROGRAMS, Setting, losses, solutions
from checks.papers.berk.figures.panels import aspect_ratios, fit, mosaic, picture, programs, wave
from checks.report.plots import Panel, Rows, sheet
from numerics.formulations import BP, LS, QP, Program

STAND_IN = "The phantom is a stand-in: the paper does not define its own, which has s = 416."


def figure(
    number: int,
    title: str,
    settings: Sequence[Setting],
    panels: Callable[[list[Study]], Rows],
    assertions: Callable[[list[Study]], Iterable[Assertion]],
    *smoothings: Smoothing,
    marks: Sequence[float] = (),
    note: str = "",
) -> Exhibit:
    """`panels` and `assertions` are given the settings' studies. There is one smoothing for all the settings, or one
    for each. `marks` are the ρ at which the first draw's recovered signals are wanted."""

    def make(scale: Scale, seed: int) -> Job[Made]:
        scaled = [at if scale == "full" else at.shrunk() for at in settings]
        experiments = [one_point(at.name, losses, at, origin=version("pywavelets")) for at in scaled]
        drawn = yield from simulate(experiments, seed)
        studies = list(map(Study, scaled, drawn, cycle(smoothings or [{}])))
        for index, study in enumerate(studies if marks else ()):
            wanted = {program: [rho * curve.best for rho in marks] for program, curve in study.curves.items()}
            (found,) = yield from simulate([one_point(study.setting.name, solutions, (study.setting, wanted))], seed)
            studies[index] = replace(study, recovered=found)
        rows = [row for study in studies for row in study.rows()]
        return Made(lambda: sheet(panels(studies)), rows, [s.summary() for s in studies], list(assertions(studies)))

    return Exhibit(f"berk-{number}", title, make, note)


def phantom(scale: Scale, seed: int) -> Job[Made]:
    yield from ()
    at = QUIET_IMAGE if scale == "full" else QUIET_IMAGE.shrunk()
    image = at.seen(at.x0[None])[0].round(12) + 0.0
    title = f"Stand-in phantom: {at.side} × {at.side} pixels, $s={at.s}$, $N={at.N}$"
    rows = [{"row": i, "column": j, "grey": float(grey)} for (i, j), grey in np.ndenumerate(image)]
    return Made(lambda: sheet([[picture(image, title)]], 3.8), rows, [{"side": at.side, "s": at.s, "N": at.N}], [])


def rbf(ls: tuple[float, float], qp: tuple[float, float] = (0.05, 1), bp: tuple[float, float] = (0.05, 1)) -> Smoothing:
    """(ε, μ) from the paper's Tables I–V."""
    return {LS: ls, QP: qp, BP: bp}


def triptych(study: Study, *, zoom: bool = False) -> list[Panel]:
    """With `zoom`, in the windows that the paper gives for Figures 5 and 6."""
    ends: dict[Program, float] = {LS: 0.95, BP: 0.9, QP: 0.75}
    return [fit(study, program, (end, 1 / end) if zoom else None) for program, end in ends.items()]


def with_fits(studies: list[Study], *, zoom: bool = False) -> Rows:
    return [[programs(study) for study in studies], *(triptych(study, zoom=zoom) for study in studies)]


def one_draw(study: Study, marks: Sequence[float]) -> list[Panel]:
    return [programs(study, psnr=True, marks=marks), programs(study, marks=marks)]


def recovered_images(number: int, noise: str, setting: Setting, sensitive: Program) -> Exhibit:
    marks = (1 / 2, 3 / 4, 1, 4 / 3, 2)
    return figure(
        number,
        f"2-D Haar recovery from one draw, at {noise} noise",
        [setting],
        lambda s: [one_draw(s[0], marks), [mosaic(s[0], marks)], [mosaic(s[0], marks, errors=True)]],
        lambda s: [says.narrowest(s[0], sensitive, one_draw=True)],
        marks=marks,
        note=STAND_IN,
    )


# Setting(s, m, N, eta, k, n)
QUIET = [Setting(1, m, 10_000, 1e-5, 25, 201) for m in (2500, 4500)]
CROWDED = Setting(750, 4500, 10_000, 0.1, 25, 201)
LOUD = [Setting(100, m, 10_000, 100, 25, 201) for m in (2500, 4500)]
UNIT_NOISE = [
    Setting(1, m, N, 1, 50, 301) for m, N in [(400, 4000), (1000, 4000), (1800, 4000), (700, 7000), (1750, 7000)]
]
STAIRCASE, STEPS = Setting(10, 1843, 4096, 50, 50, 501, signal="staircase"), (0.5, 0.75, 1, 1.3, 2)
QUIET_IMAGE, LOUD_IMAGE = (Setting.of_phantom(80, eta, 50, 501) for eta in (0.01, 0.5))

EXHIBITS = [
    figure(
        1,
        "LS is unstable at low noise",
        [Setting(1, 2500, 10_000, 2e-3, 15, 301)],
        lambda s: [[programs(s[0]), programs(s[0], psnr=True)], triptych(s[0])],
        lambda s: [says.narrowest(s[0], LS, factor=100), says.fits_are_close(s[0])],
        rbf(ls=(1e-5, 0.1), qp=(0.03, 0.5), bp=(0.03, 0.5)),
        note="The bottom row, which resolves the cusp, is our addition.",
    ),
    figure(
        2,
        "QP across aspect ratios",
        [Setting(1, m, 10_000, 1e-5, 15, 301, span=3, programs=(QP,)) for m in (2500, 5000, 10_000, 20_000, 40_000)],
        lambda s: [[aspect_ratios(s, "log"), aspect_ratios(s, "linear")]],
        says.qp_shape,
        note="The paper gives only the ends of the range of δ; the steps are ours.",
    ),
    figure(
        3,
        "QP at two aspect ratios, with the RBF fit",
        QUIET,
        lambda s: [[aspect_ratios(s, "log"), aspect_ratios(s, "linear")], [fit(study, QP) for study in s]],
        lambda s: [*says.qp_shape(s), *map(says.fits_are_close, s)],
        {QP: (0.05, 1)},
    ),
    figure(
        4,
        "BP sharpens as the problem grows",
        UNIT_NOISE,
        lambda s: [[programs(s[0]), programs(s[3])], [programs(s[1]), programs(s[4])], [programs(s[2]), None]],
        lambda s: [
            *(says.narrowing(column, BP, "δ grows", "m", "N") for column in (s[:3], s[3:])),
            *(says.narrowing(row, BP, "N grows", "m", "N") for row in (s[0::3], s[1::3])),
            *map(says.bp_is_suboptimal, s),
        ],
    ),
    figure(
        5,
        "The draws and RBF fits behind Figure 4",
        UNIT_NOISE,
        lambda s: [triptych(study, zoom=True) for study in s],
        lambda s: [*(found for study in s for found in says.bp_scatters(study)), *map(says.fits_are_close, s)],
        rbf(ls=(0.001, 1)),
    ),
    figure(
        6,
        "BP at high noise",
        [Setting(1, m, 7000, 100, 50, 501) for m in (700, 1750)],
        lambda s: with_fits(s, zoom=True),
        lambda s: [
            says.narrowing(s, BP, "δ grows", "m"),
            *map(says.bp_is_suboptimal, s),
            *map(says.fits_are_close, s),
        ],
        rbf(ls=(0.05, 1)),
    ),
    figure(
        7,
        "Low noise and one spike",
        QUIET,
        with_fits,
        lambda s: [*(says.narrowest(study, LS) for study in s), *map(says.fits_are_close, s)],
        rbf(ls=(0.005, 1), bp=(0.04, 0.9)),
    ),
    figure(
        8,
        "Low noise and many spikes",
        [CROWDED],
        with_fits,
        lambda s: [says.narrowest(s[0], LS), says.too_few_rows(s[0], 0.25), says.fits_are_close(s[0])],
        rbf(ls=(0.005, 1), bp=(0.05, 0.5)),
    ),
    figure(
        9,
        "High noise and a moderate number of spikes",
        [*LOUD, CROWDED, QUIET[1]],  # the last two are not drawn, but compared with
        lambda s: with_fits(s[:2]),
        lambda s: [
            *(says.narrowing([s[2], s[1], s[3]], p, "s falls, across Figures 8, 9 and 7", "s") for p in (QP, BP)),
            *map(says.fits_are_close, s[:2]),
        ],
        *[rbf(ls=(0.005, 1), bp=(0.05, 0.5))] * 2 + [{}, {}],
        note="The paper's caption has η = 0.1, but its text and Table II have η = 100, which is used here.",
    ),
    figure(
        10,
        "1-D Haar recovery from one draw",
        [STAIRCASE],
        lambda s: [one_draw(s[0], STEPS), *([wave(s[0], name, STEPS, j) for j in range(5)] for name in PROGRAMS)],
        lambda s: says.staircase({name: curve.first_draw() for name, curve in s[0].curves.items()}),
        marks=STEPS,
    ),
    figure(
        11,
        "1-D Haar recovery on average",
        [STAIRCASE],
        with_fits,
        lambda s: [*says.staircase(s[0].curves), says.fits_are_close(s[0])],
        rbf(ls=(0.01, 1), qp=(0.01, 1), bp=(0.01, 1)),
    ),
    Exhibit("berk-12", "The phantom of Figures 13–15", phantom, STAND_IN),
    figure(
        13,
        "2-D Haar recovery on average",
        [QUIET_IMAGE, LOUD_IMAGE],
        with_fits,
        lambda s: [
            says.narrowest(s[0], LS),
            says.narrowest(s[1], BP),
            says.partly_resolved(s[0], LS),
            says.partly_resolved(s[1], BP),
            *map(says.fits_are_close, s),
        ],
        rbf(ls=(0.001, 1)),
        rbf(ls=(0.05, 1)),
        note=STAND_IN,
    ),
    recovered_images(14, "low", QUIET_IMAGE, LS),
    recovered_images(15, "high", LOUD_IMAGE, BP),
]
