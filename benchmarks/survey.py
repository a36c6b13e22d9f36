"""Time every estimator, solver and method beside its fastest peer, at equal accuracy.

The exit status is 1 if a case misses its aim, fails, or is less accurate than a peer.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import scipy.sparse as sp
from linear_entrants import save_data
from survey_cases import CASES, GROWING, THREADED, Case
from survey_entrants import contest_of
from survey_quality import Task
from survey_specialists import LIBRARIES
from survey_worker import CUT_SHORT, UNSUITED, Message, ask
from timing import print_header, print_row

TOLS = [10.0**-digits for digits in range(1, 13)]
# A peer is cut short at this many times our seconds, plus what a first call may cost.
FAR_BEHIND, FIRST_CALL = 10, 0.25
# A lead this large is not timed again.
CLEAR_LEAD = 4
THREADS_AIM = 1.7


@contextmanager
def posted(task: Task) -> Iterator[Message]:
    """Yield the part of a request that describes a task."""
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "data.npz"))
        save_data(path, task.X, task.y)
        yield {"task": [task.name, task.method, task.parameters], "path": path}


def time_ours(**request: Any) -> Message:
    """Time pyoptim. A fit that gave up has no time."""
    found = ask(sys.executable, "pyoptim", **request)
    return {"failure": found["warnings"][0]} if found.get("warnings") else found


def python_for(entrant: str, options: argparse.Namespace) -> str:
    """Return the Python that has the entrant's library."""
    return str(options.peers) if entrant.partition(",")[0] in LIBRARIES else sys.executable


def rematch(outcomes: dict[str, Message], request: Message, options: argparse.Namespace) -> None:
    """Time us and the fastest peer again in turn, so that a slow spell decides for neither."""
    timed = [name for name, found in outcomes.items() if "seconds" in found and name != "pyoptim"]
    for _ in range(options.rounds - 1 if timed else 0):
        fastest = min(timed, key=lambda name: outcomes[name]["seconds"])
        if outcomes[fastest]["seconds"] > CLEAR_LEAD * outcomes["pyoptim"]["seconds"]:
            return
        for name in ("pyoptim", fastest):
            found = outcomes[name]
            repeat = request | {"tols": [found["tol"]], "target": inf, "budget": options.budget}
            again = ask(python_for(name, options), name, **repeat)
            found["seconds"] = min(found["seconds"], again.get("seconds", inf))


def race(task: Task, options: argparse.Namespace) -> tuple[Message, dict[str, Message]]:
    """Return our outcome, and each peer's."""
    contest, budget = contest_of(task), options.budget
    peers: dict[str, Message] = {}
    with posted(task) as request:
        if contest.ladder:
            best = ask(sys.executable, "pyoptim", tols=[1e-10], patience=60, **request)
            if "failure" in best:
                return best, peers
            request.update(tols=TOLS, target=best["quality"] * (1 + contest.slack))
        ours = time_ours(patience=60, budget=budget, **request)
        if "failure" in ours:
            return ours, peers
        patience = FIRST_CALL + FAR_BEHIND * ours["seconds"]
        for name in list(contest.entrants)[1:]:
            python = python_for(name, options)
            found = ask(python, name, patience=patience, budget=budget, **request)
            if found.get("failure") != UNSUITED:
                peers[name] = found | {"patience": patience}
            if "seconds" in found:
                patience = min(patience, FIRST_CALL + 2 * found["seconds"])
        rematch({"pyoptim": ours} | peers, request, options)
    for name, found in peers.items():
        if ours["quality"] > found.get("quality", inf) * (1 + contest.slack):
            ours["failure"] = f"less accurate than {name}"
    return ours, peers


def survey(case: Case, options: argparse.Namespace) -> Message:
    """Return a case's record. If every peer was cut short, its ratio is a lower bound."""
    task = case.task(options.scale)
    ours, peers = race(task, options)
    times = {name: found["seconds"] for name, found in peers.items() if "seconds" in found}
    cut = {name: f["patience"] for name, f in peers.items() if f.get("failure") == CUT_SHORT}
    known = times or cut
    fastest = min(known, key=known.__getitem__, default="none")
    ratio = known[fastest] / ours["seconds"] if known else 0
    record = {"case": case.title, "shape": "{:,} x {:,}".format(*task.X.shape), "aim": case.aim}
    return record | {
        "met": ratio >= case.aim and "failure" not in ours,
        "ratio": ratio,
        "lower_bound": bool(cut) and not times,
        "fastest": fastest if times else "none finished",
        "pyoptim": ours,
        "peers": peers,
    }


def cells_of(record: Message) -> list[str]:
    """Return a case's row of the table."""
    failures = {
        name: found["failure"]
        for name, found in ({"pyoptim": record["pyoptim"]} | record["peers"]).items()
        if found.get("failure", CUT_SHORT) not in (CUT_SHORT, "not installed")
    }
    if record["pyoptim"].get("failure") == CUT_SHORT:
        failures["pyoptim"] = CUT_SHORT
    return [
        record["case"],
        record["shape"],
        f"{1000 * record['pyoptim'].get('seconds', float('nan')):.2f}",
        record["fastest"],
        "over " * record["lower_bound"] + f"{record['ratio']:.1f}x",
        "; ".join(f"{name}: {failure}" for name, failure in failures.items()),
    ]


def compare(cases: list[Case], options: argparse.Namespace) -> list[Message]:
    """Print the cases from the best ratio to the worst, and those that miss their aim last."""
    records = []
    for case in cases:
        records.append(survey(case, options))
        print(*cells_of(records[-1]), sep="  ", file=sys.stderr, flush=True)
    records.sort(key=lambda record: -record["ratio"])
    for met, heading in ((True, "case"), (False, "case that misses its aim")):
        if chosen := [record for record in records if record["met"] == met]:
            print_header(heading, "shape", "ms", "fastest peer", "speed-up", "notes")
        for record in chosen:
            print_row(cells_of(record))
    peers = [item for record in records for item in record["peers"].items()]
    if absent := {name for name, found in peers if found.get("failure") == "not installed"}:
        print("\nNot installed:", "; ".join(sorted(absent)))
    return records


def fit_alone(task: Task, budget: float) -> Message:
    """Time one of our fits at its default tol."""
    with posted(task) as request:
        found = time_ours(budget=budget, **request)
    if "failure" in found:
        raise RuntimeError(f"{task.name}: {found['failure']}")
    return found


def growth(cases: list[Case], scale: float) -> Iterator[Message]:
    """Print the time and the peak memory beyond X, at a tenth of the rows and at all of them."""
    print_header("case", "rows", "values", "X, MB", "seconds", "peak beyond X, MB")
    for case in cases:
        for share in (0.1, 1):
            task = case.task(scale * share)
            X, found = task.X, fit_alone(task, 0)
            size = (X.data.nbytes + X.indices.nbytes if sp.issparse(X) else X.nbytes) / 2**20
            figures = f"{size:.0f}", f"{found['seconds']:.2f}", f"{found['megabytes']:.0f}"
            print_row([case.title, f"{X.shape[0]:,}", f"{X.size:,}", *figures])
            yield {"case": case.title, "rows": X.shape[0], "values": X.size, "pyoptim": found}


def threads(cases: list[Case], options: argparse.Namespace) -> Iterator[Message]:
    """Print what a second thread gains."""
    print_header("case", "shape", "one thread, s", "two, s", "speed-up")
    for case in cases:
        task, seconds = case.task(options.scale), [inf, inf]
        for count in (1, 2) * options.rounds:
            task.parameters["n_jobs"] = count
            found = fit_alone(task, 3 * options.budget)
            seconds[count - 1] = min(seconds[count - 1], found["seconds"])
        ratio, shape = seconds[0] / seconds[1], "{:,} x {:,}".format(*task.X.shape)
        print_row([case.title, shape, *(f"{each:.3f}" for each in seconds), f"{ratio:.2f}x"])
        yield {"case": case.title, "seconds": seconds, "ratio": ratio, "met": ratio >= THREADS_AIM}


def main() -> int:
    """Run what the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("globs", nargs="*", default=["*"], help="such as 'SVC.fit/*' or '*sparse*'")
    add("--list", action="store_true", help="name the cases and stop")
    add("--peers", default=sys.executable, help="a Python that has the specialists")
    add("--scaling", action="store_true", help="ten times the rows, and two threads against one")
    add("--scale", type=float, default=1, help="multiplies the number of rows")
    add("--budget", type=float, default=0.1, help="seconds of repeats for each timing")
    add("--rounds", type=int, default=5, help="turns that each side takes in a close case")
    add("--json", type=Path, help="a file for every entrant's outcome")
    options = parser.parse_args()
    picked = partial(filter, lambda case: any(fnmatchcase(case.title, g) for g in options.globs))
    cases = list(picked(GROWING + THREADED if options.scaling else CASES))
    if not cases:
        parser.error("no case matches; --list names them")
    if options.list:
        print(*(case.title for case in cases), sep="\n")
        return 0
    if options.scaling:
        records = list(growth(list(picked(GROWING)), options.scale))
        records += threads(list(picked(THREADED)), options)
    else:
        records = compare(cases, options)
    if options.json:
        options.json.write_text(json.dumps(records, indent=1))
    return int(not all(record.get("met", True) for record in records))


if __name__ == "__main__":
    sys.exit(main())
