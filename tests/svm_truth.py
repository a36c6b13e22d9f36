"""Independent float64 truth for the kernel machines, from their public attributes alone."""

from itertools import combinations

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.base import is_regressor

KERNELS = ["linear", "poly", "rbf", "sigmoid", "laplacian"]


def dense(a):
    return np.asarray(a.toarray() if sp.issparse(a) else a, dtype=float)


def small_data(seed=0):
    """60 rows of 3 features, with a noisy label and a target."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((60, 3))
    labels = np.where(X[:, 0] + 0.5 * rng.standard_normal(60) > 0, 1, -1)
    return X, labels, X[:, 0] - 2 * X[:, 1] + 0.1 * rng.standard_normal(60)


def blobs(rows, features, classes=2, seed=0, density=1.0, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, features))
    X *= rng.random(X.shape) < density
    scores = X @ rng.standard_normal((features, classes))
    labels = (scores + noise * scores.std() * rng.standard_normal(scores.shape)).argmax(1)
    labels[:classes] = range(classes)
    return X, labels


def data_for(estimator, rows, features, classes=2, **options):
    """Rows with labels, or with targets if the estimator is a regressor."""
    X, labels = blobs(rows, features, classes, **options)
    noise = np.random.default_rng(rows).standard_normal(rows)
    return X, np.sin(X[:, 0]) + labels + 0.2 * noise if is_regressor(estimator) else labels


def gamma_of(model, X, weights=None):
    X = dense(X)
    if model.gamma == "auto":
        return 1 / X.shape[1]
    if model.gamma != "scale":
        return model.gamma
    mean = np.average(X.mean(1), weights=weights)
    variance = np.average(((X - mean) ** 2).mean(1), weights=weights)
    return 1 / (X.shape[1] * variance) if variance else 1.0


def gram(model, A, B, gamma):
    A, B = dense(A), dense(B)
    if model.kernel == "rbf":
        return np.exp(-gamma * cdist(A, B, "sqeuclidean"))
    if model.kernel == "laplacian":
        return np.exp(-gamma * cdist(A, B, "cityblock"))
    if model.kernel == "poly":
        return (gamma * A @ B.T + model.coef0) ** model.degree
    return np.tanh(gamma * A @ B.T + model.coef0) if model.kernel == "sigmoid" else A @ B.T


def pair_problems(model, y):
    """Yield each pair's rows, signs, signed coefficients and intercept, first class positive."""
    flip = -1 if len(model.classes_) == 2 else 1
    dual = np.zeros((len(model.classes_) - 1, len(y)))
    dual[:, model.support_] = flip * dense(model.dual_coef_)
    pairs = combinations(range(len(model.classes_)), 2)
    for intercept, (i, j) in zip(model.intercept_, pairs, strict=True):
        rows = np.flatnonzero((y == model.classes_[i]) | (y == model.classes_[j]))
        sign = np.where(y[rows] == model.classes_[i], 1.0, -1.0)
        yield rows, sign, np.where(sign > 0, dual[j - 1, rows], dual[i, rows]), flip * intercept


def violation(residual, coef, low, high, kink=0.0):
    assert np.all((low <= coef) & (coef <= high))
    gains = (residual + np.where(coef < 0, kink, -kink))[coef < high]
    costs = (residual + np.where(coef > 0, -kink, kink))[coef > low]
    return max(gains.max(initial=-np.inf) - costs.min(initial=np.inf), 0)


def machines(model, y):
    """Yield each machine's rows, targets, coefficients and intercept."""
    if hasattr(model, "classes_"):
        yield from pair_problems(model, y)
    else:
        coef = np.zeros(len(y))
        coef[model.support_] = dense(model.dual_coef_)[0]
        yield np.arange(len(y)), y * hasattr(model, "C"), coef, model.intercept_[0]


def sided_violation(residual, coef, low, high):
    """The worse of the two sums that a nu form keeps, the positive and the negative."""
    sides = [
        violation(residual[own], coef[own], low[own].clip(*limits), high[own].clip(*limits))
        for own, limits in [(coef >= 0, (0, None)), (coef <= 0, (None, 0))]
    ]
    return max(sides)


def snapped(coef, bound):
    """Undo the rounding of a rescaling, for coefficients at their bound."""
    return np.where(np.isclose(np.abs(coef), bound, 1e-11, 0), np.sign(coef) * bound, coef)


def machine_truth(model, targets, coef, fitted, weights):
    """Return one machine's KKT violation and dual objective."""
    name, total = type(model).__name__, weights.sum()
    if name == "OneClassSVM":
        np.testing.assert_allclose(coef.sum(), model.nu * total, rtol=1e-11)
        unit = min(model.nu * total, 1)
        return violation(-fitted, coef, 0, weights) / unit, coef @ fitted / 2
    assert abs(coef.sum()) <= 1e-10 * np.abs(coef).sum()
    residual, objective = targets - fitted, coef @ (fitted / 2 - targets)
    if name == "NuSVC":
        bound = weights * np.abs(coef).sum() / (model.nu * total)
        low, high = (targets * bound).clip(max=0), (targets * bound).clip(min=0)
        return sided_violation(residual, snapped(coef, bound), low, high), coef @ fitted / 2
    bound = model.C * weights
    if name == "SVC":
        limit = targets * bound
        return violation(residual, coef, limit.clip(max=0), limit.clip(min=0)), objective
    if name == "SVR":
        kink = model.epsilon
        return violation(residual, coef, -bound, bound, kink), objective + kink * np.abs(coef).sum()
    used = np.abs(coef).sum() / (model.nu * bound.sum())
    assert used <= 1 + 1e-10
    # A nu-SVR is optimal for the best epsilon >= 0, which must be 0 unless all mass is used.
    plain = violation(residual, coef, -bound, bound)
    if used < 1 - 1e-10:
        return plain, objective
    crossing = residual[coef < 0].max() - residual[coef > 0].min()
    return min(plain, max(sided_violation(residual, coef, -bound, bound), crossing)), objective


def svm_truth(model, X, y, weights=None):
    """Return the worst KKT violation and the summed dual objective."""
    gamma = gamma_of(model, X, weights)
    weights = np.ones(len(y)) if weights is None else weights
    if hasattr(model, "classes_"):
        weights = weights * model.class_weight_[np.searchsorted(model.classes_, y)]
    X, found = dense(X), []
    for rows, targets, coef, _ in machines(model, y):
        used = coef != 0
        fitted = gram(model, X[rows], X[rows[used]], gamma) @ coef[used]
        found.append(machine_truth(model, targets, coef, fitted, weights[rows]))
    violations, objectives = zip(*found, strict=True)
    return max(violations), sum(objectives)


def values_of(model, X):
    return model.decision_function(X) if hasattr(model, "decision_function") else model.predict(X)


def pair_values(model, X, y, queries, weights=None):
    """Return the one-vs-one decision values, in scikit-learn's signs."""
    K = gram(model, queries, X, gamma_of(model, X, weights))
    values = np.column_stack([K[:, r] @ coef + b for r, _, coef, b in machines(model, y)])
    if not hasattr(model, "classes_"):
        return values[:, 0]
    return -values[:, 0] if len(model.classes_) == 2 else values


def assert_exact(model, X, y, weights=None):
    worst, objective = svm_truth(model, X, y, weights)
    assert model.result_.success
    assert worst <= model.tol
    # A nu-SVR's own measure leaves out the crossing term above.
    assert type(model).__name__ == "NuSVR" or np.isclose(
        model.result_.optimality, worst, rtol=0, atol=1e-3 * model.tol + 1e-12
    )
    np.testing.assert_allclose(
        model.result_.fun, objective, rtol=max(model.tol / 10, 1e-11), atol=1e-10
    )
