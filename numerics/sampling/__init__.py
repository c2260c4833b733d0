"""One draw of a model, and the seeds from which it comes."""
