"""Objectives and duality gaps of logistic regression and the linear SVMs, in plain NumPy."""

import numpy as np
import scipy.sparse as sp
from scipy.special import logsumexp, softmax, xlogy
from sklearn.base import clone, is_classifier

from pyoptim import LinearSVC, LinearSVR, LogisticRegression

MODELS = {
    "logistic": LogisticRegression(),
    "logistic-l1": LogisticRegression(l1_ratio=1),
    "logistic-net": LogisticRegression(l1_ratio=0.5),
    "squared-hinge": LinearSVC(),
    "squared-hinge-l1": LinearSVC(penalty="l1"),
    "hinge": LinearSVC(loss="hinge"),
    "svr": LinearSVR(epsilon=0.1),
    "squared-svr": LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive"),
}
CLASSIFIERS = [name for name, model in MODELS.items() if is_classifier(model)]
KINKED = ["hinge", "svr"]
ROUNDING = 2e-13


def make(name, **parameters):
    return clone(MODELS[name]).set_params(**parameters)


def sample(name, rows=60, columns=3, classes=2, density=1.0, seed=0):
    """Normal features, with noisy labels or targets to suit the model."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < density)
    scores = X @ rng.normal(size=(columns, classes)) / np.sqrt(columns * density)
    scores += 0.5 * rng.normal(size=scores.shape) + np.linspace(0, 0.5, classes)
    if name not in CLASSIFIERS:
        return X, scores[:, -1]
    labels = scores.argmax(axis=1)
    labels[:classes] = range(classes)
    return X, labels


class Softmax:
    """Each loss takes a column of scores for each output. Dual points are negated slopes."""

    def __init__(self, labels, classes):
        self.hot, self.skip = np.eye(classes)[labels], int(classes == 2)

    def full(self, scores):
        return np.pad(scores, ((0, 0), (self.skip, 0)))

    def value(self, scores):
        full = self.full(scores)
        return logsumexp(full - (full * self.hot).sum(axis=1, keepdims=True), axis=1)

    def dual(self, scores):
        others = softmax(self.full(scores), axis=1) * (1 - self.hot)
        return (self.hot * others.sum(axis=1, keepdims=True) - others)[:, self.skip :]

    def curvature(self, scores):
        p = softmax(self.full(scores), axis=1)[:, self.skip :]
        return p[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :])

    def dual_value(self, a):
        a = np.hstack([-a, a]) if self.skip else a
        others, wrong = -a * (1 - self.hot), (a * self.hot).sum(axis=1).clip(max=1)
        own = (1 - wrong) * np.log1p(-np.where(wrong < 1, wrong, 0))
        return -xlogy(others, others).sum(axis=1) - own


class Tube:
    """The distance from the score to [low, high], or its square."""

    def __init__(self, low, high, squared):
        self.low, self.high, self.squared = low[:, None], high[:, None], squared

    def outside(self, scores):
        return scores.clip(self.low, self.high) - scores

    def value(self, scores):
        return np.abs(self.outside(scores))[:, 0] ** (1 + self.squared)

    def dual(self, scores):
        return 2 * self.outside(scores)

    def curvature(self, scores):
        return 2.0 * (self.outside(scores) != 0)[:, :, None]

    def dual_value(self, a):
        assert self.squared or np.abs(a).max() <= 1 + 1e-12, "the dual point leaves its box"
        edge = np.where(a > 0, self.low, np.where(a < 0, self.high, 0))
        return (a * edge - self.squared * a**2 / 4)[:, 0]


def problems_of(model, y, costs):
    """Yield the rows of coef_, the loss and the row costs of each problem that is solved apart."""
    if not is_classifier(model):
        squared = model.loss.startswith("squared")
        yield [0], Tube(y - model.epsilon, y + model.epsilon, squared), costs
        return
    classes, labels = np.unique(y, return_inverse=True)
    factors = np.array([(model.class_weight or {}).get(name, 1.0) for name in classes])[labels]
    if not isinstance(model, LinearSVC):
        yield slice(None), Softmax(labels, len(classes)), costs * factors
        return
    for output in range(len(model.coef_)):
        own = labels == (output if len(classes) > 2 else 1)
        ends = np.where(own, 1, -np.inf), np.where(own, np.inf, -1)
        weighed = costs * np.where(own | (len(classes) == 2), factors, 1)
        yield [output], Tube(*ends, model.loss == "squared_hinge"), weighed


def balanced_dual(loss, costs, scores, free):
    """The negated slopes once the unpenalised columns are optimal, as the dual requires."""
    for _ in range(30 if free.shape[1] else 0):
        slopes = free.T @ (costs[:, None] * loss.dual(scores))
        hessian = np.einsum("i,ij,ik,iab->jakb", costs, free, free, loss.curvature(scores))
        step = np.linalg.lstsq(hessian.reshape(slopes.size, -1), slopes.ravel(), rcond=1e-13)[0]
        change = free @ step.reshape(slopes.shape)
        scores = scores + change
        if np.abs(change).max() < 1e-12:
            break
    return costs[:, None] * loss.dual(scores)


def levelled_value(loss, costs, scores, a, X, w, l1):
    """The dual value once `a` pulls exactly as an L1 optimum asks on the non-zero weights.

    Any feasible point gives a lower bound. This one does not carry the rounding of the scores.
    """
    used = (w != 0)[:, 0]
    roots = np.sqrt(costs[:, None] * (loss.outside(scores) != 0))
    columns = X[:, used] / l1[used].T
    missing = np.sign(w[used]) - columns.T @ a
    a = a + roots * np.linalg.lstsq((roots * columns).T, missing)[0]
    a = a / (np.abs(X.T @ a) / l1).max(initial=1)
    return costs @ loss.dual_value(a / np.where(costs > 0, costs, 1)[:, None])


def objective_and_gap(model, X, y, sample_weight=None):
    """Return the objective, summed over problems, and the largest relative duality gap."""
    X = (X.toarray() if sp.issparse(X) else X).astype(float)
    weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
    coef = np.atleast_2d(model.coef_)
    factors = np.ones(X.shape[1]) if model.penalty_factor is None else model.penalty_factor
    units = np.ones(X.shape[1])
    means = np.average(X, axis=0, weights=weights)
    if model.standardize:
        units = np.sqrt(np.average((X - means) ** 2, axis=0, weights=weights))
        units[np.ptp(X[weights > 0], axis=0) == 0] = 1
    if model.fit_intercept:
        scaling, intercepts = model.intercept_scaling or 1, model.intercept_
        if model.intercept_scaling is None:  # the same problem, with less rounding
            X, intercepts = X - means, intercepts + coef @ means
        X = np.column_stack([X, np.full(len(X), scaling)])
        coef = np.column_stack([coef, intercepts / scaling])
        factors, units = (
            np.append(factors, model.intercept_scaling is not None),
            np.append(units, 1),
        )
    ratio = getattr(model, "l1_ratio", float(getattr(model, "penalty", "") == "l1"))
    l1, l2 = (ratio * units * factors)[:, None], ((1 - ratio) * units**2 * factors)[:, None]
    free = (l1 + l2)[:, 0] == 0

    total, worst = 0.0, 0.0
    for outputs, loss, costs in problems_of(model, np.asarray(y), model.C * weights):
        w = coef[outputs].T
        # A gap under an L1 penalty or a kink is of first order in the rounding of the scores.
        scores = (X.astype(np.longdouble) @ w).astype(float)
        primal = costs @ loss.value(scores) + (l1 * np.abs(w) + l2 * w**2 / 2).sum()
        if "dual" in model.result_:
            a = np.atleast_2d(model.result_.dual)[outputs].T
            assert not a[costs == 0].any()
        else:
            a = balanced_dual(loss, costs, scores, X[:, free])
        pull = np.abs(X.T @ a)
        slack = 1e-9 * (np.abs(X).T @ np.abs(a)) + 1e-13 * costs.sum()
        assert np.all(pull[free] <= slack[free]), "the dual point pulls on a free variable"
        pull, low, bend = pull[~free], l1[~free], l2[~free]
        if ratio == 1:
            a, conjugate = a / (pull / low).max(initial=1), 0
        else:
            conjugate = ((pull - low).clip(0) ** 2 / (2 * bend)).sum()
        dual = costs @ loss.dual_value(a / np.where(costs > 0, costs, 1)[:, None]) - conjugate
        # What rounding leaves of the pull on free variables would count at first order.
        dual -= (w[free] * (X[:, free].T @ a)).sum()
        if ratio == 1 and isinstance(loss, Tube) and not free.any():
            dual = max(dual, levelled_value(loss, costs, scores, a, X, w, l1))
        total += primal
        worst = max(worst, (primal - dual) / primal if primal else 0)
    return total, worst


def assert_optimal(model, X, y, sample_weight=None, rounding=ROUNDING):
    """The fit succeeded, and what it says of itself holds."""
    result = model.result_
    objective, gap = objective_and_gap(model, X, y, sample_weight)
    if "dual" in result and objective > 0:
        # A row on the kink adds the rounding of its own score to the gap, at first order.
        sizes = abs(X) @ np.abs(np.atleast_2d(model.coef_)).T
        rounding += np.finfo(float).eps * model.C * sizes.sum() / objective
    assert result.success, result.message
    assert result.optimality <= model.tol
    assert abs(result.fun - objective) <= (1e-11 + rounding) * objective + 1e-20
    assert gap <= 1.05 * result.optimality + rounding, (gap, result.optimality)
