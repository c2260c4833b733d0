"""What users type and save, read in one place for `theory`, `numerics` and `checks` alike."""

__version__ = "0.2.0"
