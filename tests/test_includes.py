"""Includes in csrc point one way."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCES = Path(__file__).parents[1] / "csrc"
# A folder may include itself and those in earlier lines.
LAYERS = [
    ["include"],
    ["base"],
    ["simd"],
    ["linalg"],
    ["kernel"],
    ["objective"],
    ["solvers"],
    ["models"],
    ["cuda"],
    ["capi", "bindings"],
]
HEIGHTS = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}


def includes():
    """Each file and a file of ours that it includes, both as paths from csrc."""
    for source in sorted(path for path in SOURCES.rglob("*") if path.is_file()):
        if source.suffix not in (".h", ".hpp", ".cpp", ".cu", ".cuh"):
            continue
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.M):
            places = [folder / name for folder in (source.parent, SOURCES, SOURCES / "include")]
            for place in [place for place in places if place.is_file()][:1]:
                yield source.relative_to(SOURCES), place.resolve().relative_to(SOURCES.resolve())


INCLUDES = list(includes())


def test_a_folder_includes_only_those_beneath_it():
    assert len(INCLUDES) > 100
    tops = {(source, header): (source.parts[0], header.parts[0]) for source, header in INCLUDES}
    assert [pair for pair, (a, b) in tops.items() if a != b and HEIGHTS[b] >= HEIGHTS[a]] == []


def test_solver_families_do_not_include_each_other():
    def family(path):
        return path.parts[1] if len(path.parts) > 2 else "shared"

    assert [
        (source, header)
        for source, header in INCLUDES
        if source.parts[0] == header.parts[0] == "solvers"
        and family(header) not in (family(source), "shared")
    ] == []


def test_no_files_or_model_families_include_each_other_in_a_circle():
    order = TopologicalSorter()
    for source, header in INCLUDES:
        order.add(source, header)
        if source.parts[0] == header.parts[0] == "models" and source.parts[1] != header.parts[1]:
            order.add(source.parts[1], header.parts[1])
    assert list(order.static_order())
