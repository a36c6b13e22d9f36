"""Time one library for the survey: a line of JSON in, a line of JSON out.

Each timing runs in a fork, so that a peer which is far behind can be ended without paying for its
imports again.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import time
import warnings
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import parallel_config
from linear_entrants import Fit, load_data
from sklearn.exceptions import ConvergenceWarning
from survey_entrants import Contest, contest_of
from survey_quality import Task
from survey_specialists import UnsuitedError
from timing import best_seconds

Message = dict[str, Any]
CUT_SHORT, UNSUITED = "cut short", "unsuited"
# The check of an answer leaves the threads of BLAS spinning, which would take a core from a timing.
SETTLING = 0.1


def peak_megabytes() -> float:
    """Return the most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compete(fit: Fit, task: Task, contest: Contest, request: Message) -> Message:
    """Time the first of the request's tols that meets its target, or report the failure."""
    if not task.method.endswith("fit"):
        fit(0)  # trains the model, off the clock
    before, answers = peak_megabytes(), []
    for tol in request["tols"]:
        signal.setitimer(signal.ITIMER_REAL, request["patience"])  # which ends the process
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            first = best_seconds(lambda: answers.append(fit(tol)), 1e-9)  # noqa: B023
        signal.setitimer(signal.ITIMER_REAL, 0)
        megabytes = peak_megabytes() - before
        quality = contest.measure(task, answers.pop())
        if quality <= request["target"]:
            time.sleep(SETTLING)
            again = (
                best_seconds(partial(fit, tol), request["budget"]) if request["budget"] else first
            )
            found = {"seconds": min(first, again), "quality": quality, "megabytes": megabytes}
            short = [str(w.message) for w in caught if w.category is ConvergenceWarning]
            return found | {"tol": tol, "warnings": short[:1]}
    return {"failure": "never accurate"}


def compile_ahead(entrant: Any, task: Task) -> None:
    """Run on a few rows, so that every later fork inherits the compiled code."""
    entrant(Task(task.name, task.method, task.parameters, task.X[:60], task.y[:60]))(1e-6)


def answer(request: Message) -> Message:
    """Prepare an entrant here, and time it in a fork."""
    name, method, parameters = request["task"]
    task = Task(name, method, parameters, *load_data(request["path"]))
    contest = contest_of(task)
    entrant = contest.entrants[request["entrant"]]
    fit = entrant(task)
    if request["entrant"] == "skglm":
        compile_ahead(entrant, task)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            # Worker processes would start on the peer's clock, and outlive a fork that is ended.
            with parallel_config("threading"):
                reply = guarded(partial(compete, fit, task, contest, request))
            os.write(writing, json.dumps(reply).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        text = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    failure = CUT_SHORT if status == -signal.SIGALRM else f"failed with status {status}"
    return dict(json.loads(text)) if text else {"failure": failure}


def guarded(work: Any) -> Message:
    """Turn a library's exception into a reply."""
    try:
        return dict(work())
    except UnsuitedError:
        return {"failure": UNSUITED}
    except ImportError:
        return {"failure": "not installed"}
    except Exception as error:
        return {"failure": f"failed: {error!r:.90}"}


@cache
def worker(python: str, library: str) -> "subprocess.Popen[str]":
    """Start a process for one library. It ends when its input closes."""
    pipe = subprocess.PIPE
    return subprocess.Popen([python, __file__, library], stdin=pipe, stdout=pipe, text=True)


def ask(python: str, entrant: str, **request: Any) -> Message:
    """Have an entrant timed under that Python."""
    process = worker(python, entrant.partition(",")[0])
    assert process.stdin
    assert process.stdout
    defaults = {"tols": [0], "target": np.inf, "patience": 0, "budget": 0, "entrant": entrant}
    print(json.dumps(defaults | request), file=process.stdin, flush=True)
    if not (line := process.stdout.readline()):
        raise RuntimeError(f"The process for {entrant} has ended. Does {python} have scikit-learn?")
    return dict(json.loads(line))


def serve() -> None:
    """Answer requests, keeping what libraries print out of the replies."""
    warnings.simplefilter("ignore")
    replies = os.fdopen(os.dup(1), "w")
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    for line in sys.stdin:
        print(json.dumps(guarded(partial(answer, json.loads(line)))), file=replies, flush=True)


if __name__ == "__main__":
    serve()
