"""The parts of a model: a signal x₀, an operator A, noise z, and an observation of A·x₀ + η·z."""
