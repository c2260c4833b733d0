"""The `gaugecheck` command, which is also `python -m gaugecheck`."""

import sys

from gaugecheck.escapes import printable
from gaugecheck.shadowing import Shadowed, require_own_packages


def main() -> None:
    try:
        require_own_packages()
    except Shadowed as error:
        print(printable(f"gaugecheck: {error}"), file=sys.stderr)
        sys.exit(2)  # as for any bad input
    from checks import cli

    cli.main()


if __name__ == "__main__":
    main()
