"""Calls pyoptim without the GIL, and offers a compiled objective to `pyoptim.Function`."""

cimport pyoptim as po

import numpy as np


cdef int check(po.pyoptim_code code, const po.pyoptim_error* error) except -1 nogil:
    if code != po.PYOPTIM_OK:
        with gil:
            raise ValueError(error.message.decode(errors="replace"))
    return 0


cdef po.pyoptim_matrix view_of(const double[:, ::1] X):
    return po.pyoptim_matrix(
        X.shape[0], X.shape[1], &X[0, 0], po.PYOPTIM_ROW_MAJOR, po.PYOPTIM_FLOAT64, NULL, NULL)


def classify(const double[:, ::1] X, const double[::1] y, const double[:, ::1] queries, double C):
    """Train an SVC, and return its labels for the queries."""
    if y.shape[0] != X.shape[0]:
        raise ValueError("y needs a label for each row of X.")
    labels = np.empty(queries.shape[0])
    cdef double[::1] found = labels
    cdef double* out = &found[0]
    cdef po.pyoptim_matrix data = view_of(X), asked = view_of(queries)
    cdef po.pyoptim_options* options = NULL
    cdef po.pyoptim_model* model = NULL
    cdef po.pyoptim_summary summary
    cdef po.pyoptim_error error
    try:
        with nogil:
            check(po.pyoptim_options_new(&options, &error), &error)
            check(po.pyoptim_set_number(options, "C", C, &error), &error)
            check(po.pyoptim_fit(
                "SVC", &data, &y[0], NULL, options, &model, &summary, &error), &error)
            check(po.pyoptim_predict(
                model, po.PYOPTIM_PREDICTIONS, &asked, out, asked.rows, NULL, &error), &error)
    finally:
        po.pyoptim_model_free(model)
        po.pyoptim_options_free(options)
    if summary.status != po.PYOPTIM_CONVERGED:
        raise RuntimeError(summary.message.decode())
    return labels


# Rosenbrock's function. `api` lets LowLevelCallable.from_cython(compiled, "valley") find it.
cdef api double valley(int n, const double* x, void* user_data) noexcept nogil:
    cdef double total = 0
    cdef int j
    for j in range(n - 1):
        total += (1 - x[j]) ** 2 + 100 * (x[j + 1] - x[j] ** 2) ** 2
    return total


cdef api void valley_gradient(int n, const double* x, double* out, void* user_data) noexcept nogil:
    cdef int j
    out[0] = 0
    for j in range(n - 1):
        out[j + 1] = 200 * (x[j + 1] - x[j] ** 2)
        out[j] -= 2 * (1 - x[j]) + 2 * x[j] * out[j + 1]


def descend(double[::1] x):
    """Move x to the valley's minimum through the C ABI, and return whether it converged."""
    cdef po.pyoptim_function function = po.pyoptim_function(valley, valley_gradient, NULL)
    cdef po.pyoptim_summary summary
    cdef po.pyoptim_error error
    with nogil:
        check(po.pyoptim_minimize(
            "GradientDescent", &function, x.shape[0], &x[0], NULL, NULL, NULL, &summary, &error),
            &error)
    return summary.status == po.PYOPTIM_CONVERGED
