"""A cross-validated search over a kernel machine's penalties and gamma."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid

from pyoptim._folds import (
    REFIT_SHARE,
    SCORING,
    call_scorer,
    conclude_search,
    for_scorer,
    make_splits,
    take,
    take_metadata,
)
from pyoptim._inputs import check_weights
from pyoptim._parameters import check_parameters, values_of
from pyoptim._routing import RoutingSearch
from pyoptim.objectives import Vector
from pyoptim.solvers._smo import smo_settings
from pyoptim.svm._machine import GAMMA, KERNEL_RULES, KernelMachine
from pyoptim.svm._training import Fit, TrainingData, Trial, fit_grid, penalty_of, uses_gamma

GAMMA_FACTORS = (1 / 16, 1 / 4, 1.0, 4.0, 16.0)

type Candidate = dict[str, Any]


SEARCH_RULES = {
    **KERNEL_RULES,
    "gammas": values_of(GAMMA),
    "scoring": SCORING,
}


class GridSearch(RoutingSearch, KernelMachine):
    """Fits every candidate on every fold in one call to the core, and then the best on all rows."""

    _estimator: ClassVar[type[KernelMachine]]
    _penalty_grid: Callable[..., dict[str, list[Any]]]

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Search, and refit. Weights count in the scores too, and `groups` go to the splitter."""
        started = time.perf_counter()
        check_parameters(self, self._rules)
        routed = self._route("fit", sample_weight=sample_weight, groups=groups, **params)
        settings = smo_settings(self)
        data = self._check_data(X, y)
        weights = check_weights(sample_weight, data.rows)
        truth = data.targets if data.classes is None else data.classes[data.labels]
        labels = None if data.classes is None else data.labels
        splits = make_splits(self.cv, data.X, truth, routed.split, labels, weights)
        grid = {**self._penalty_grid(data, weights), "gamma": self._gamma_grid(data, weights)}
        candidates = list(ParameterGrid(grid))

        budget = settings["max_time"] or math.inf
        for_folds = {**settings, "max_time": (1 - REFIT_SHARE) * budget}
        fits = self._fit_folds(data, for_folds, weights, [train for train, _ in splits], grid)
        fit_time = (time.perf_counter() - started) / (len(candidates) * len(splits))
        scored = for_scorer(X, y, data.X, truth)
        scores, score_times = self._score_folds(
            data, settings, routed.score, scored, splits, candidates, fits
        )
        results = _tabulate(candidates, scores, fit_time, score_times)
        index = int(results["rank_test_score"].argmin())

        settings["max_time"] = max(budget - (time.perf_counter() - started), REFIT_SHARE * budget)
        best = self._candidate(candidates[index])
        trial = data.trial(self, best.gamma, weights)
        (fit,) = fit_grid(self, data, settings, [trial], [penalty_of(candidates[index])])
        attributes = best._fitted_attributes(data, trial, fit, settings["tol"])
        best._commit(attributes)
        self._commit(
            {
                **attributes,
                "best_estimator_": best,
                "best_params_": candidates[index],
                "best_score_": results["mean_test_score"][index],
                "best_index_": index,
                "cv_results_": results,
                "n_splits_": len(splits),
            }
        )
        conclude_search(self, [fit.summary for _, fit in fits.values()])
        return self

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> float:
        """Score the refitted model by `scoring`."""
        self._require_fitted()
        scorer = check_scoring(self.best_estimator_, self.scoring)
        routed = self._route("score", sample_weight=sample_weight, **params)
        return call_scorer(scorer, self.best_estimator_, X, y, routed.score)

    def _gamma_grid(self, data: TrainingData, weights: Vector) -> list[Any]:
        if self.gammas is not None:
            return list(self.gammas)
        scale = data.trial(self, "scale", weights).gamma
        return [scale * factor for factor in GAMMA_FACTORS] if uses_gamma(self) else ["scale"]

    def _candidate(self, parameters: Candidate) -> KernelMachine:
        """Return an unfitted plain estimator with those parameters, and this one's for the rest."""
        estimator = self._estimator(**parameters)
        shared = vars(estimator).keys() & vars(self).keys()
        estimator.__dict__.update({name: vars(self)[name] for name in shared})
        return estimator

    def _fit_folds(
        self,
        data: TrainingData,
        settings: dict[str, Any],
        weights: Vector,
        training_rows: Sequence[NDArray[np.intp]],
        grid: dict[str, list[Any]],
    ) -> dict[tuple[Any, ...], tuple[Trial, Fit]]:
        """Return each fit under the key (gamma, fold, C, epsilon)."""
        repeats = [np.bincount(rows, minlength=data.rows) * 1.0 for rows in training_rows]
        folds = [counts * weights if len(weights) else counts for counts in repeats]
        trials = {
            (gamma, number): data.trial(self, gamma, fold)
            for gamma, (number, fold) in product(grid["gamma"], enumerate(folds))
        }
        # From the simplest model up, so that each starts near the one before.
        path = list(product(sorted(set(grid["C"])), sorted(set(grid.get("epsilon", [0])))[::-1]))
        penalties = [penalty_of({"C": C, "epsilon": epsilon}) for C, epsilon in path]
        fits = fit_grid(self, data, settings, list(trials.values()), penalties, rough=True)
        return {
            (*key, *penalty): (trials[key], fit)
            for (key, penalty), fit in zip(product(trials, path), fits, strict=True)
        }

    def _score_folds(
        self,
        data: TrainingData,
        settings: dict[str, Any],
        metadata: Mapping[str, Any],
        scored: tuple[Any, Any],
        splits: Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]],
        candidates: Sequence[Candidate],
        fits: dict[tuple[Any, ...], tuple[Trial, Fit]],
    ) -> tuple[Vector, Vector]:
        """Return the score and the seconds of each candidate on each fold."""
        scores, seconds = np.empty((2, len(candidates), len(splits)))
        plain_accuracy = data.classes is not None and self.scoring in (None, "accuracy")
        scorer = _accuracy if plain_accuracy else check_scoring(self._estimator(), self.scoring)
        for fold, (_, test) in enumerate(splits):
            X, y = (take(whole, test) for whole in scored)
            held_out = X, y, take_metadata(metadata, test, data.rows)
            for index, candidate in enumerate(candidates):
                started = time.perf_counter()
                trial, fit = fits[
                    candidate["gamma"], fold, candidate["C"], candidate.get("epsilon", 0)
                ]
                model = self._candidate(candidate)
                model._commit(model._fitted_attributes(data, trial, fit, settings["tol"]))
                scores[index, fold] = call_scorer(scorer, model, *held_out)
                seconds[index, fold] = time.perf_counter() - started
        return scores, seconds


def _accuracy(model: Any, X: Any, y: NDArray[Any], sample_weight: Vector | None = None) -> float:
    """Score without scikit-learn's checks of the labels, which cost more than the prediction."""
    return float(np.average(model.predict(X) == np.ravel(y), weights=sample_weight))


def _tabulate(
    candidates: Sequence[Candidate], scores: Vector, fit_time: float, score_times: Vector
) -> dict[str, Any]:
    """Lay the scores out as GridSearchCV does."""
    means = scores.mean(axis=1)
    if np.isnan(means).all():
        raise ValueError("Every candidate's score is NaN. Are the test folds too small to score?")
    results: dict[str, Any] = {
        "mean_fit_time": np.full(len(candidates), fit_time),
        "std_fit_time": np.zeros(len(candidates)),
        "mean_score_time": score_times.mean(axis=1),
        "std_score_time": score_times.std(axis=1),
    }
    for name in candidates[0]:
        values = [candidate[name] for candidate in candidates]
        kind = object if any(isinstance(value, str) for value in values) else None
        results[f"param_{name}"] = np.ma.masked_array(values, mask=False, dtype=kind)
    results["params"] = list(candidates)
    results.update({f"split{fold}_test_score": column for fold, column in enumerate(scores.T)})
    ranks = rankdata(-np.where(np.isnan(means), -np.inf, means), method="min")
    results.update(
        mean_test_score=means,
        std_test_score=scores.std(axis=1),
        rank_test_score=ranks.astype(np.int32),
    )
    return results
