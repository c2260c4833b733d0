"""Where the draws run and are kept: the runner, the workers, a cluster, and the store."""
