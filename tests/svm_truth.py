"""Independent float64 truth for the kernel machines, from their public attributes alone."""

from itertools import combinations

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist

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


def svc_truth(model, X, y, weights=None):
    """Return the worst KKT violation and the summed dual objective."""
    gamma = gamma_of(model, X, weights)
    bounds = model.C * (
        model.class_weight_[np.searchsorted(model.classes_, y)]
        * (1.0 if weights is None else weights)
    )
    X, worst, objective = dense(X), 0.0, 0.0
    for rows, sign, coef, _ in pair_problems(model, y):
        assert abs(coef.sum()) <= 1e-10 * np.abs(coef).sum()
        used = coef != 0
        fitted = gram(model, X[rows], X[rows[used]], gamma) @ coef[used]
        limit = sign * bounds[rows]
        worst = max(worst, violation(sign - fitted, coef, limit.clip(max=0), limit.clip(min=0)))
        objective += coef @ (fitted / 2 - sign)
    return worst, objective


def pair_values(model, X, y, queries, weights=None):
    """Return the one-vs-one decision values, in scikit-learn's signs."""
    K = gram(model, queries, X, gamma_of(model, X, weights))
    values = np.column_stack([K[:, r] @ coef + b for r, _, coef, b in pair_problems(model, y)])
    return -values[:, 0] if len(model.classes_) == 2 else values


def assert_exact(model, X, y, weights=None):
    worst, objective = svc_truth(model, X, y, weights)
    assert model.result_.success
    assert worst <= model.tol
    np.testing.assert_allclose(
        model.result_.optimality, worst, rtol=0, atol=1e-3 * model.tol + 1e-12
    )
    np.testing.assert_allclose(model.result_.fun, objective, rtol=max(model.tol / 10, 1e-11))
