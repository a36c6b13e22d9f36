"""The elastic net by a solver object, whose objective penalises every variable alike."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler

from pyoptim import _core
from pyoptim._controls import Controls, thread_count
from pyoptim.linear_model._lasso_problem import LassoProblem
from pyoptim.linear_model._through_solver import fit_through_solver
from pyoptim.objectives import Vector
from pyoptim.solvers import Solver


def solve_with(
    solver: Solver, problem: LassoProblem, start: Vector, parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """Return what the core's own fit would."""
    alpha, ratio = parameters["alpha"], problem.l1_ratio
    controls = Controls(thread_count(parameters["n_jobs"]))

    def assess(weights: Vector) -> dict[str, Any]:
        return _core.fit_lasso(replace(problem, max_iter=0), alpha, weights.ravel(), controls)

    # The core refuses bad data, and moves the start into the bounds.
    starts = assess(start)["weights"].reshape(-1, problem.X.shape[1])
    X, scales = _scale_columns(solver, problem, alpha)
    box = (problem.lower * scales, problem.upper * scales) if len(problem.lower) else None
    # LeastSquares is twice this objective.
    penalties = 2 * alpha * ratio, alpha * (1 - ratio)
    targets = np.atleast_2d(problem.targets).T
    fit = fit_through_solver(
        solver, X, targets, problem.weights, parameters, penalties, box, starts * scales
    )
    result = fit["result_"]
    result.fun, result.history.fun = result.fun / 2, result.history.fun / 2
    rounds = np.zeros(len(starts), np.int64)
    np.maximum.at(rounds, result.history.problem, result.history.nit)
    found = assess(fit["coef_"] / scales)
    return {**found, "iterations": rounds, "summary": result}


def _scale_columns(solver: Solver, problem: LassoProblem, alpha: float) -> tuple[Any, Vector]:
    """Return X with its columns divided so that their penalties are equal, and the divisors."""
    X = problem.X.tocsr() if sp.issparse(problem.X) else problem.X
    scales = np.ones(X.shape[1])
    if alpha == 0 or not (_check_expressible(solver, problem) or problem.standardize):
        return X, scales
    if problem.standardize:
        weights = problem.weights if len(problem.weights) else None
        scaler = StandardScaler(with_mean=False).fit(X, sample_weight=weights)
        scales = scaler.scale_
    if len(problem.factors):
        scales = scales * problem.factors ** (1 if problem.l1_ratio == 1 else 0.5)
    return (X @ sp.diags_array(1 / scales) if sp.issparse(X) else X / scales), scales


def _check_expressible(solver: Solver, problem: LassoProblem) -> bool:
    """Refuse what no scaling of the columns can express, and tell if there are penalty factors."""
    if problem.fit_intercept and sp.issparse(problem.X):
        lack = "leave the intercept unpenalised on sparse X. Pass dense X or fit_intercept=False"
    elif not problem.factors.all():
        lack = "leave a weight unpenalised. Keep penalty_factor above zero"
    elif len(problem.factors) and 0 < problem.l1_ratio < 1:
        lack = "apply penalty_factor to both penalties at once. Set l1_ratio to 0 or 1"
    else:
        return len(problem.factors) > 0
    raise ValueError(f"solver={type(solver).__name__}() cannot {lack}, or leave solver unset.")
