"""Logistic regression that tunes itself by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult
from sklearn.metrics import check_scoring

from pyoptim import _core
from pyoptim._controls import fit_controls
from pyoptim._folds import (
    SCORING,
    Split,
    call_scorer,
    conclude_search,
    for_scorer,
    make_splits,
    take,
    take_metadata,
)
from pyoptim._parameters import (
    BOOLEAN,
    CLASS_WEIGHT,
    FRACTION,
    NON_NEGATIVE,
    NONE,
    POSITIVE_OR_INFINITE,
    Rule,
    integer,
    one_of,
    values_of,
)
from pyoptim._remote import refuse_dask
from pyoptim._routing import RoutingSearch
from pyoptim.linear_model._logistic import (
    SOLVER_NAME,
    LogisticModel,
    LogisticRegression,
    inverse_of,
)
from pyoptim.linear_model._penalised_loss import LOSS_RULES, Examples
from pyoptim.objectives import Vector


class LogisticRegressionCV(RoutingSearch, LogisticModel):
    """`LogisticRegression` with `C` and `l1_ratio` chosen by cross-validation.

    Each fold walks a warm-started path from the smallest C up. The folds share X, and run side by
    side.

    Parameters
    ----------
    Cs : int or sequence of float, default=10
        An integer asks for that many from 1e-4 to 1e4, evenly spaced on a log scale.
    alphas : int or sequence of float, optional
        `1 / Cs`, as scikit-learn names them. Give one or the other.
    l1_ratios : sequence of float, default=(0,)
    cv : int, splitter or iterable of splits, optional
        By default five stratified folds.
    scoring : str or callable, optional
        One of scikit-learn's scorers; by default accuracy. "accuracy" and "neg_log_loss" are
        computed in the core, and are the quickest.
    rule : "min" or "1se", default="min"
        "min" takes the best mean score. "1se" keeps its `l1_ratio`, and takes the smallest C whose
        mean score is within one standard error of it.
    refit : bool, default=True
        Whether to fit the choice on all rows. Otherwise the model, `C_` and `l1_ratio_` are means
        over the folds, each of which under "min" chooses its own best.
    use_legacy_attributes : False
        The attributes have the shapes that scikit-learn gives them under False.

    The other parameters are those of `LogisticRegression`, but `solver` takes no object.
    `max_time` covers the search and the refit, which is sure of 30% of it.

    Attributes
    ----------
    C_, alpha_, l1_ratio_ : float
    Cs_, alphas_, l1_ratios_ : ndarray
    scores_, n_iter_ : ndarray of shape (n_folds, n_l1_ratios, n_cs)
    coefs_paths_ : ndarray of shape (n_folds, n_l1_ratios, n_cs, n_outputs, n_features)
        There is one output for two classes. An intercept comes after the features, as one more.
    classes_, coef_, intercept_, result_, n_features_in_, feature_names_in_
        As for `LogisticRegression`, but `result_` also fails if a fold's fit fell short.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **LOSS_RULES,
        "Cs": integer(1) | values_of(POSITIVE_OR_INFINITE),
        "alphas": NONE | integer(1) | values_of(NON_NEGATIVE),
        "l1_ratios": values_of(FRACTION),
        "scoring": SCORING,
        "rule": one_of("min", "1se"),
        "refit": BOOLEAN,
        "class_weight": CLASS_WEIGHT,
        "solver": SOLVER_NAME,
        "use_legacy_attributes": Rule(
            "False, as the dicts by class are not offered", lambda value: value is False
        ),
    }

    def __init__(
        self,
        *,
        Cs: int | ArrayLike = 10,
        alphas: int | ArrayLike | None = None,
        l1_ratios: ArrayLike = (0.0,),
        fit_intercept: bool = True,
        cv: Any = None,
        dual: bool | str = False,
        scoring: str | Callable[..., float] | None = None,
        solver: str | None = None,
        tol: float = 1e-4,
        max_iter: int | None = None,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        refit: bool = True,
        intercept_scaling: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        use_legacy_attributes: bool = False,
        rule: str = "min",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Search, and refit. Weights count in the scores too, and `groups` go to the splitter."""
        refuse_dask(X, type(self).__name__)
        routed = self._route("fit", sample_weight=sample_weight, groups=groups, **params)
        examples = self._check(X, y, sample_weight)
        truth = examples.attributes["classes_"].take(examples.targets)
        splits = make_splits(
            self.cv, examples.X, truth, routed.split, examples.targets, examples.weights
        )
        Cs = self._grid()
        ratios = np.array([0] if self.l1_ratios is None else self.l1_ratios, np.float64)
        scoring: Any = self.scoring or "accuracy"
        if scoring not in ("accuracy", "neg_log_loss"):
            scored = for_scorer(X, y, examples.X, truth)
            scoring = self._fold_scorer(examples, scored, splits, routed.score)

        shape = len(splits), len(ratios), len(Cs)
        options = self._options(examples.X.shape[1], vars(self), Cs[0], ratios[0])
        plan = splits, Cs, ratios, scoring, self.rule == "1se", self.refit
        problems = int(np.prod(shape)) + self.refit
        with fit_controls(vars(self), type(self).__name__, problems) as controls:
            found = _core.search_logistic(examples.native(), options, *plan, controls)
            controls.show_end(problems, found["chosen"]["summary"])
        candidates = found["candidates"]
        paths = np.array([self._with_intercepts(fit) for fit in candidates])
        iterations = [max(fit["summary"]["nit"], 1) for fit in candidates]
        self._commit(
            {
                **self._attributes(examples, found["chosen"]),
                "C_": found["C"],
                "alpha_": float(inverse_of(found["C"])),
                "l1_ratio_": found["l1_ratio"],
                "Cs_": Cs,
                "alphas_": inverse_of(Cs),
                "l1_ratios_": ratios,
                "scores_": found["scores"].reshape(shape),
                "coefs_paths_": paths.reshape(*shape, examples.outputs, -1),
                "n_iter_": np.array(iterations, np.int32).reshape(shape),
            }
        )
        conclude_search(self, [fit["summary"] for fit in candidates], refitted=self.refit)
        return self

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> float:
        """Score the model by `scoring`."""
        routed = self._route("score", sample_weight=sample_weight, **params)
        return call_scorer(
            check_scoring(self, self.scoring or "accuracy"), self, X, y, routed.score
        )

    def _grid(self) -> Vector:
        if self.alphas is not None and not (isinstance(self.Cs, Integral) and int(self.Cs) == 10):
            raise ValueError("Give Cs or alphas, not both.")
        given = self.Cs if self.alphas is None else self.alphas
        if isinstance(given, Integral):
            return np.logspace(-4, 4, int(given))
        return np.array(given, np.float64) if self.alphas is None else inverse_of(given)

    def _with_intercepts(self, fit: Mapping[str, Any]) -> Vector:
        coef: Vector = fit["weights"].reshape(len(fit["intercepts"]), -1)
        return np.column_stack([coef, fit["intercepts"]]) if self.fit_intercept else coef

    def _fold_scorer(
        self,
        examples: Examples,
        scored: tuple[Any, Any],
        splits: Sequence[Split],
        metadata: Mapping[str, Any],
    ) -> Callable[[Vector, Vector, int, float, float], float]:
        """Return what the core calls to score a fold's model by `scoring`."""
        scorer = check_scoring(self, self.scoring)
        shared = {name: vars(self)[name] for name in vars(LogisticRegression()).keys() & vars(self)}

        @lru_cache(maxsize=1)
        def held_out(split: int) -> tuple[Any, Any, dict[str, Any]]:
            test = splits[split][1]
            picked = take_metadata(metadata, test, len(examples.targets))
            return take(scored[0], test), take(scored[1], test), picked

        def score(coef: Vector, intercepts: Vector, split: int, C: float, ratio: float) -> float:
            model = LogisticRegression(C=C, l1_ratio=ratio, **shared)
            fitted = {"coef_": coef.reshape(len(intercepts), -1), "intercept_": intercepts}
            model._commit({**examples.attributes, **fitted})
            return call_scorer(scorer, model, *held_out(split))

        return score
