"""The command that shows and clears the store of draws."""

from typing import Annotated

from typer import Option

from gaugecheck.errors import InputError
from gaugecheck.escapes import printable


def store(clear: Annotated[bool, Option("--clear", help="Delete the stored draws, and nothing else.")] = False) -> None:
    """Show where finished draws are kept, and how much room they take."""
    from checks.execution.store import GIGABYTE, Store

    kept = Store()
    if clear:
        kept.clear()
    sizes = kept.sizes()
    if clear and sizes:
        raise InputError(f"cannot delete {next(iter(sizes))}")
    print(printable(str(kept.folder)))
    print(f"{sum(sizes.values()) / 1e6:.1f} MB in {len(sizes)} files; the cap is {kept.cap / GIGABYTE:g} GB")
