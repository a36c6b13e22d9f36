"""Least squares in rational arithmetic, on the very numbers that the estimator is given."""

from fractions import Fraction

import numpy as np

rational = np.vectorize(lambda value: Fraction(float(value)), otypes=[object])


def any_solution(square, right):
    """Solve a consistent system by Gauss-Jordan elimination, with free variables at zero."""
    rows, pivots = np.column_stack([square, right]), []
    for column in range(square.shape[1]):
        top = len(pivots)
        found = [i for i in range(top, len(rows)) if rows[i, column] != 0]
        if not found:
            continue
        rows[[top, found[0]]] = rows[[found[0], top]]
        rows[top] = rows[top] / rows[top, column]
        for i in range(len(rows)):
            if i != top:
                rows[i] = rows[i] - rows[i, column] * rows[top]
        pivots.append(column)
    solution = rational(np.zeros(square.shape[1]))
    solution[pivots] = rows[: len(pivots), -1]
    return solution, len(pivots)


def exact_fit(X, y, weights=None, fit_intercept=True):
    """Return the shortest minimiser, its intercept, and the rank."""
    X, y = rational(X), rational(y)
    weights = rational(np.ones(len(y)) if weights is None else weights)
    share = weights / weights.sum() * int(fit_intercept)
    means, level = share @ X, share @ y
    weighted = (X - means).T * weights
    gram = weighted @ (X - means)
    # The shortest solution of G w = g lies in the range of G.
    amounts, rank = any_solution(gram @ gram, weighted @ (y - level))
    coef = gram @ amounts
    return coef.astype(float), float(level - means @ coef), rank


def noisy_problem(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) + 3 + 0.5 * rng.normal(size=rows)
