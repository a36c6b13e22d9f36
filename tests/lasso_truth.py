"""The elastic net's objective and duality gap in NumPy, and problems to try them on."""

import numpy as np
import scipy.sparse as sp


def make_data(rows, features, seed=0, likeness=0.5, density=1.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, features))
    X[:, 1:] += likeness * X[:, :-1]
    X *= rng.random(X.shape) < density
    truth = rng.standard_normal(features) * (rng.random(features) < 0.3)
    return X, X @ truth + rng.standard_normal(rows) + 3


def make_d():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 3))
    return X, X[:, 0] - 2 * X[:, 1] + 0.1 * rng.standard_normal(60)


def largest_alpha(X, y):
    return np.abs(X.T @ (y - y.mean())).max() / len(y)


class Truth:
    """What a fitted model's settings make of the data, with rows scaled by their weights' roots."""

    def __init__(self, model, X, y, weights=None):
        X = (X.toarray() if sp.issparse(X) else X).astype(float)
        shares = np.ones(len(y)) if weights is None else weights
        shares = shares / shares.sum()
        spreads = np.sqrt(shares @ (X - shares @ X) ** 2) if model.standardize else 1
        factors = np.ones(X.shape[1]) if model.penalty_factor is None else model.penalty_factor
        self.l1 = model.alpha * model.l1_ratio * factors * spreads
        self.l2 = model.alpha * (1 - model.l1_ratio) * factors * spreads**2
        self.lower, self.upper = model.bounds or (-np.inf, np.inf)
        if model.positive:
            self.lower = max(self.lower, 0)
        self.w = model.coef_
        self.intercept = shares @ (y - X @ self.w) if model.fit_intercept else 0
        if model.fit_intercept:
            X, y = X - shares @ X, y - shares @ y
        self.X, self.y = X * np.sqrt(shares)[:, None], y * np.sqrt(shares)
        self.r = self.y - self.X @ self.w
        self.objective = (self.r @ self.r + self.l2 @ self.w**2) / 2 + self.l1 @ np.abs(self.w)

    def gap(self):
        """Primal less dual, where there are no bounds and every weight has a penalty."""
        duals, pull = [], self.X.T @ self.r
        scale = 1 / max(1, np.max(np.abs(pull - self.l2 * self.w) / self.l1))
        squares = self.r @ self.r + self.l2 @ self.w**2
        duals.append(scale * (self.r @ self.y) - scale**2 * squares / 2)
        if self.l2.all():
            excess = np.maximum(np.abs(pull) - self.l1, 0)
            duals.append(self.r @ self.y - (self.r @ self.r + np.sum(excess**2 / self.l2)) / 2)
        return self.objective - max(duals)

    def violation(self):
        """The steepest descent along one weight, relative to y and to the root of its curvature.

        The curvature counts the L2 penalty: only then does a small gap imply a small violation.
        """
        w, slope = self.w, self.l2 * self.w - self.X.T @ self.r
        assert ((w >= self.lower) & (w <= self.upper)).all()
        up = np.where(w < self.upper, -slope - np.where(w >= 0, self.l1, -self.l1), 0)
        down = np.where(w > self.lower, slope - np.where(w <= 0, self.l1, -self.l1), 0)
        lengths = np.sqrt((self.X**2).sum(axis=0) + self.l2) * np.linalg.norm(self.y)
        return np.max(np.maximum(up, down) / np.where(lengths > 1e-12, lengths, 1))
