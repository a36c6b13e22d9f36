"""Logistic regression and the linear SVMs by a solver object.

Its objectives have one output and penalise every variable alike, which limits the models.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from pyoptim import _core
from pyoptim.linear_model._through_solver import merged, unless_diverged
from pyoptim.objectives import Vector, _MeanLoss
from pyoptim.solvers import Newton, Solver

if TYPE_CHECKING:
    from pyoptim.linear_model._penalised_loss import Examples, PenalisedLoss

KINKED = (_core.LossType.hinge, _core.LossType.epsilon_insensitive)


class _AnyLoss(_MeanLoss):
    loss: tuple[_core.LossType, float]

    def _native_loss(self) -> _core.Loss:
        return _core.Loss(*self.loss)


def solve_with(solver: Solver, model: PenalisedLoss, examples: Examples) -> dict[str, Any]:
    """Return what the core's own fit would."""
    settings = solver._settings(vars(model))
    if isinstance(solver, Newton) and model._loss()[0] not in KINKED:
        if settings["record"] or settings["max_iter"] == 0:
            raise ValueError("Under this estimator, Newton takes no record=True or max_iter=0.")
        return model._solve_natively(examples, settings)
    _require_expressible(solver, model, examples)
    X, features = examples.X, examples.X.shape[1]
    coef, intercepts = model._start(examples.outputs, features)
    starts = coef.reshape(-1, features)
    scaling = (model.intercept_scaling or 1) if model.fit_intercept else 0
    if scaling:
        constant = np.full((X.shape[0], 1), scaling, X.dtype)
        X = sp.hstack([X, constant], format="csr") if sp.issparse(X) else np.hstack([X, constant])
        starts = np.column_stack([starts, intercepts / scaling])
    results = []
    for output in range(examples.outputs):
        targets, weights = _problem_of(examples, output)
        strength, share = 1 / (model._loss_weight() * weights.sum()), model._l1_share()
        penalties = strength * share, strength * (1 - share) / 2
        objective = _AnyLoss(X, targets, *penalties, sample_weight=weights)
        objective.loss = model._loss()
        start = starts[output] if len(starts) else None
        results.append(unless_diverged(solver._minimize(objective, start, None, settings)))
    points = np.array([result.x for result in results])
    return {
        "weights": points[:, :features].ravel(),
        "intercepts": scaling * points[:, features:].sum(axis=1),
        "iterations": np.array([result.nit for result in results]),
        "dual": (),
        "summary": merged(results),
    }


def _require_expressible(solver: Solver, model: PenalisedLoss, examples: Examples) -> None:
    if examples.classes > 2 and model._loss()[0] is _core.LossType.log_loss:
        lack = "fit a multinomial model. Wrap the estimator in OneVsRestClassifier"
    elif math.isinf(model._loss_weight()):
        return
    elif model.fit_intercept and model.intercept_scaling is None:
        lack = "leave the intercept unpenalised. Set intercept_scaling or fit_intercept=False"
    elif model.standardize or model.penalty_factor is not None:
        lack = "use standardize or penalty_factor. Scale the columns of X"
    else:
        return
    raise ValueError(f"solver={type(solver).__name__}() cannot {lack}, or leave solver unset.")


def _problem_of(examples: Examples, output: int) -> tuple[Vector, Vector]:
    """Return the targets and the row weights of one output."""
    labels = examples.targets
    weights = examples.weights if len(examples.weights) else np.ones(len(labels))
    if not examples.classes:
        return labels, weights
    positive = labels == (output if examples.classes > 2 else 1)
    if len(examples.class_weights):
        counted = positive | (examples.classes == 2)
        weights = weights * np.where(counted, examples.class_weights[labels], 1)
    if not weights.any():
        raise ValueError("class_weight gives every row a weight of zero.")
    return np.where(positive, 1.0, -1.0), weights
