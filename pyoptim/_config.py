"""What the core has found out about this machine."""

from pyoptim import _core


def show_config() -> None:
    """Print the instruction set, thread count and cache size that a fit would use here."""
    available = ", ".join(_core.instruction_sets())
    print(f"instruction set: {_core.active_instruction_set()} (of {available})")
    print(f"threads: {_core.available_cores()}")
    print(f"default cache_size: {_core.default_cache_bytes() >> 20} MB")
