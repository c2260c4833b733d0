"""Put theorems and conjectures about the Lasso to the test.

>>> import gaugecheck as gc
>>> print(gc.check({"claim": "(a + b)^2 >= 4*a*b"}).verdict)
proved

`check` and `run` give verdicts. `predict` and `advise` choose a program and its parameter. `solve` and `loss_curves`
work on your data, and `Model` draws random problems. `Claim`, `Paper` and `experiment` state claims in Python.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # each name is imported on its first use
