"""The survey's problems, and how good an answer is: in float64, with no library's help.

Every measure is positive, and lower is better.
"""

from dataclasses import dataclass
from typing import Any

import linear_entrants
import numpy as np
from scipy.special import expit

# The value and the slope at a score p
LOSSES: dict[str, Any] = {
    "log_loss": (lambda p, y: np.logaddexp(0, -y * p), lambda p, y: -y * expit(-y * p)),
    "hinge": (lambda p, y: (1 - y * p).clip(0), lambda p, y: -y * (y * p <= 1)),
    "squared_hinge": (lambda p, y: (1 - y * p).clip(0) ** 2, None),
    "squared_error": (lambda p, y: (p - y) ** 2 / 2, None),
    "Huber": (
        lambda p, y: ((p - y) ** 2 - (abs(p - y) - 1).clip(0) ** 2) / 2,
        lambda p, y: (p - y).clip(-1, 1),
    ),
    "LeastSquares": (lambda p, y: (p - y) ** 2, lambda p, y: 2 * (p - y)),
}
LOSSES.update(Logistic=LOSSES["log_loss"], Hinge=LOSSES["hinge"])


@dataclass
class Task:
    """One of pyoptim's public names, the method to time, and what they are given."""

    name: str
    method: str
    parameters: dict[str, Any]
    X: Any
    y: Any

    @property
    def loss(self) -> str:
        """The name of a linear model's loss."""
        default = "multinomial" if self.y.max() > 1 else "log_loss"
        return str(self.parameters.get("loss", default))

    @property
    def problem(self) -> linear_entrants.Problem:
        """The same, as linear.py poses it."""
        return linear_entrants.Problem(self.loss, self.X, self.y, self.parameters["C"])


def penalty(coef: Any, l1_ratio: float) -> Any:
    """Return the elastic net's penalty of each column."""
    return l1_ratio * np.abs(coef).sum(0) + (1 - l1_ratio) * (coef**2).sum(0) / 2


def weights_of(answer: Any) -> Any:
    """Return an estimator's weights, or the answer itself if that is an array."""
    return np.asarray(getattr(answer, "coef_", answer), float)


def penalised_loss(task: Task, answer: Any) -> float:
    """Return the objective of a linear model with no intercept, given C or SGD's alpha."""
    if task.loss not in LOSSES:
        return task.problem.objective(answer)
    given, w = task.parameters, weights_of(answer).ravel()
    C = given.get("C") or 1 / (given["alpha"] * len(task.y))
    l1_ratio = given.get("l1_ratio", given.get("penalty") == "l1")
    return float(C * LOSSES[task.loss][0](task.X @ w, task.y).sum() + penalty(w, l1_ratio))


def penalised_squares(task: Task, answer: Any) -> float:
    """Return the elastic net's objective with its best intercept; along a path, the log mean."""
    given = task.parameters
    alphas = np.array(given.get("alphas", [given.get("alpha", 0)]))
    coef = weights_of(answer).reshape(task.X.shape[1], len(alphas))
    losses = (task.y[:, None] - task.X @ coef).var(0) / 2
    return float(np.exp(np.log(losses + alphas * penalty(coef, given.get("l1_ratio", 1))).mean()))


def prediction_error(task: Task, outputs: Any) -> float:
    """Return 1 plus the error on the first rows, given labels, scores or a call that gives them."""
    outputs = outputs() if callable(outputs) else outputs
    y = task.y[: len(outputs)]
    if y.dtype.kind == "f":
        return float(1 + np.mean((outputs - y) ** 2))
    if outputs.ndim == 2:
        outputs = np.unique(task.y)[outputs.argmax(1)]
    elif task.y.max() == 1:
        outputs = np.sign(outputs)
    return float(1 + np.mean(outputs != y))


def held_out_loss(_: Task, search: Any) -> float:
    """Return the mean over a search's whole grid of its error or log-loss, or 2 less its score."""
    if hasattr(search, "cv_results_"):
        return float(2 - np.mean(search.cv_results_["mean_test_score"]))
    return float(np.mean(search.mse_path_ if hasattr(search, "mse_path_") else -search.scores_))


def value_and_gradient(task: Task, w: Any) -> tuple[float, Any]:
    """Evaluate a solver's objective. A quadratic program has Q in X, and c in y."""
    X, y, name = task.X, task.y, task.parameters["objective"]
    scores = X @ w
    if name == "QuadraticProgram":
        return float(w @ (scores / 2 + y)), scores + y
    value, slope = LOSSES[name]
    l2 = task.parameters.get("l2", 0)
    gradient = X.T @ slope(scores, y) / len(y) + 2 * l2 * w
    return float(value(scores, y).mean() + l2 * w @ w), gradient


def solver_objective(task: Task, w: Any) -> float:
    """Return the objective; for a quadratic program, whose optimum is negative, its reciprocal."""
    value = value_and_gradient(task, w)[0]
    if task.parameters["objective"] == "QuadraticProgram":
        return -1 / value if value < 0 else np.inf
    return value
