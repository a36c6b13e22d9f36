"""Draw the README's chart from the first table of speed-ups in docs/benchmarks.md.

That is the first with a column named "fit" or "speed-up", of cells such as 3.4x. Each row is a dot.
Rows share a line if their first cells agree, up to any slash.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
COLOUR = "#1f6fb2"


def read_speedups(page: str) -> dict[str, list[float]]:
    """Return the ratios of each line of the chart."""
    for table in re.findall(r"(?m)(?:^\|.*\n)+", page):
        header, _, *rows = (re.split(r"\s*\|\s*", line)[1:-1] for line in table.splitlines())
        if columns := [i for i, name in enumerate(header) if name in ("fit", "speed-up")]:
            groups = defaultdict(list)
            for row in rows:
                ratio = re.sub(r"[^\d.]", "", row[columns[0]])
                groups[row[0].strip("`").partition("/")[0]].append(float(ratio))
            return groups
    raise ValueError('No table has a column named "fit" or "speed-up".')


def draw(groups: dict[str, list[float]]) -> Figure:
    """Put each ratio on a logarithmic axis, with the line's geometric mean at its right."""
    figure = Figure(figsize=(7, 0.8 + 0.24 * len(groups)), layout="constrained")
    ax = figure.subplots()
    for line, ratios in enumerate(groups.values()):
        ax.plot([min(ratios), max(ratios)], [line, line], color=COLOUR, alpha=0.25, linewidth=2)
        ax.plot(ratios, [line] * len(ratios), "o", color=COLOUR, markersize=5)
        mean = f"{geometric_mean(ratios):.1f}x"
        ax.text(1.01, line, mean, transform=ax.get_yaxis_transform(), va="center")
    ax.axvline(1, color="black", linewidth=1)
    ax.set_xscale("log")
    ticks = [t for t in (1, 2, 5, 10, 20, 50, 100, 200, 500) if t < ax.get_xlim()[1]]
    ax.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    ax.set_yticks(range(len(groups)), list(groups))
    ax.set_ylim(len(groups) - 0.5, -0.5)
    ax.set_xlabel("speed-up of each fit over its fastest peer; geometric means at the right")
    ax.minorticks_off()
    ax.tick_params(length=0)
    ax.grid(axis="x", color="0.9")
    ax.spines[:].set_visible(False)
    return figure


def main() -> None:
    """Write the chart."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", type=Path, default=DOCS / "benchmarks.md")
    parser.add_argument("picture", nargs="?", type=Path, default=DOCS / "images/speedups.svg")
    options = parser.parse_args()
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "pyoptim"}):
        draw(read_speedups(options.page.read_text())).savefig(
            options.picture, metadata={"Date": None}
        )


if __name__ == "__main__":
    main()
