"""Where the core is installed, and what it has found out about this machine."""

from pathlib import Path

from pyoptim import _core


def show_config() -> None:
    """Print the instruction set, thread count and cache size that a fit would use here."""
    available = ", ".join(_core.instruction_sets())
    print(f"instruction set: {_core.active_instruction_set()} (of {available})")
    print(f"threads: {_core.available_cores()}")
    print(f"default cache_size: {_core.default_cache_bytes() >> 20} MB")


def get_include() -> str:
    """Return the folder that holds the C and C++ headers, such as `pyoptim/c_api.h`."""
    return str(Path(_core.__file__).parent / "include")


def get_cmake_dir() -> str:
    """Return the folder to give CMake as `pyoptim_DIR`, so that `find_package(pyoptim)` works."""
    return str(Path(_core.__file__).parent / "lib" / "cmake" / "pyoptim")
