"""How many seeds the property tests try. PYOPTIM_CASES sets the cases of each, for a long run."""

import os


def seeds(usual, variants=1):
    """A test that runs each seed in several variants shares its cases out among them."""
    return range(int(os.environ.get("PYOPTIM_CASES", usual * variants)) // variants)
