"""What every iterative fit shares: threads, progress, stopping, and the result."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from scipy.optimize import OptimizeResult
from sklearn.exceptions import ConvergenceWarning
from tqdm.auto import tqdm

from pyoptim._parameters import (
    BOOLEAN,
    CALLABLE,
    NONE,
    POSITIVE_OR_INFINITE,
    check_parameters,
    integer,
)

MOST_THREADS = 1024
# The statuses of a spent budget and of scikit-learn's stopping rule for SGD.
PLANNED_ENDS = (7, 8)

JOBS_RULE = {"n_jobs": NONE | integer(1, MOST_THREADS) | integer(-MOST_THREADS, -1)}
CONTROL_RULES = {
    **JOBS_RULE,
    "verbose": BOOLEAN | integer(0),
    "callback": NONE | CALLABLE,
    "max_time": NONE | POSITIVE_OR_INFINITE,
}

# Both take the problem's number, its iterations, its objective and its optimality.
type Callback = Callable[[int, int, float, float], bool]
type Display = Callable[[int, int, float, float], None]


@dataclass(slots=True)
class Controls:
    """How the core is to run one call."""

    threads: int
    max_seconds: float = math.inf
    callback: Callback | None = None
    display: Display | None = None
    interrupt: Callable[[], None] | None = None
    """Abandons the call by raising, where Ctrl-C cannot reach it."""

    def show_end(self, problems: int, summary: Mapping[str, Any]) -> None:
        """Bring the progress bar up to date, as the core shows only some rounds."""
        if self.display is not None:
            self.display(problems - 1, summary["nit"], summary["fun"], summary["optimality"])


def thread_count(n_jobs: int | None) -> int:
    """Translate joblib's convention to the core's, where 0 is every core and -1 all but one."""
    return 0 if n_jobs is None else int(n_jobs) + (n_jobs < 0)


def quiet_controls(owner: Any) -> Controls:
    """Return the controls of a call that has no progress to report, such as a prediction."""
    check_parameters(owner, JOBS_RULE)
    return Controls(thread_count(owner.n_jobs))


@contextmanager
def fit_controls(settings: Mapping[str, Any], title: str, problems: int = 1) -> Iterator[Controls]:
    """Yield the controls that `settings` ask for, with a progress bar open if they are verbose."""
    controls = Controls(thread_count(settings["n_jobs"]), settings["max_time"] or math.inf)
    if settings["callback"] is not None:
        controls.callback = _scipy_style(settings["callback"])
    if not settings["verbose"]:
        yield controls
        return
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(total=problems, desc=title, bar_format=layout) as bar:
        controls.display = _ProgressBar(bar, settings["tol"])
        yield controls


def _scipy_style(callback: Callable[[OptimizeResult], Any]) -> Callback:
    def call(problem: int, nit: int, fun: float, optimality: float) -> bool:
        state = OptimizeResult(problem=problem, nit=nit, fun=fun, optimality=optimality)
        try:
            return bool(callback(state))
        except StopIteration:
            return True

    return call


class _ProgressBar:
    """Fills as the optimality falls to `tol`, on a log scale, one problem after another."""

    def __init__(self, bar: Any, tol: float) -> None:
        self.bar, self.tol, self.worst = bar, tol, 0.0

    def __call__(self, problem: int, nit: int, _fun: float, optimality: float) -> None:
        self.worst = max(self.worst, optimality)
        left = 0.0
        if 0 < self.tol < optimality < math.inf:
            left = math.log(optimality / self.tol) / math.log(self.worst / self.tol)
        self.bar.n = max(self.bar.n, problem + 1 - left)
        self.bar.set_postfix_str(f"{nit} steps, optimality {optimality:.2g}, tol {self.tol:.2g}")


def make_result(summary: Mapping[str, Any]) -> OptimizeResult:
    """Turn the core's summary, or a stored one, into the result that users see."""
    result = OptimizeResult(summary, success=summary["status"] == 0)
    result.history = OptimizeResult(summary["history"])
    return result


def warn_if_short(result: OptimizeResult, stacklevel: int) -> None:
    """Give the warning that a fit owes when it has not reached its tolerance."""
    if not result.success and result.status not in PLANNED_ENDS:
        warnings.warn(result.message, ConvergenceWarning, stacklevel=stacklevel + 1)
