"""Where the names of `import gaugecheck` come from, in groups, so that using one does not import them all."""

from gaugecheck.shadowing import require_own_packages

require_own_packages()
