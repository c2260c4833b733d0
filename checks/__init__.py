"""Whether what is claimed and what happens agree."""

import lazy_loader

from gaugecheck.shadowing import require_own_packages

require_own_packages()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # `--help` and workers need no sympy
