"""This package beside its peers. Run ``make benchmark``, with nothing else running."""
