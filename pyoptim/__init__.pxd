# `cimport pyoptim` gives the C ABI, which pyoptim/c_api.h documents. None of it needs the GIL.
from libc.stdint cimport int32_t, int64_t


cdef extern from "pyoptim/c_api.h" nogil:
    enum: PYOPTIM_ABI_VERSION

    ctypedef int32_t pyoptim_code
    enum:
        PYOPTIM_OK
        PYOPTIM_INVALID_ARGUMENT
        PYOPTIM_OUT_OF_MEMORY
        PYOPTIM_FILE_ERROR
        PYOPTIM_CANCELLED
        PYOPTIM_INTERNAL_ERROR

    ctypedef struct pyoptim_error:
        char message[512]

    pyoptim_code pyoptim_check_abi(int32_t version, pyoptim_error* error)

    enum:
        PYOPTIM_ROW_MAJOR
        PYOPTIM_COLUMN_MAJOR
        PYOPTIM_CSR_INT32
        PYOPTIM_CSR_INT64
    enum:
        PYOPTIM_FLOAT64
        PYOPTIM_FLOAT32

    ctypedef struct pyoptim_matrix:
        int64_t rows
        int64_t columns
        const void* values
        int32_t layout
        int32_t precision
        const void* indices
        const int64_t* offsets

    ctypedef struct pyoptim_options

    ctypedef struct pyoptim_progress:
        int64_t problem
        int64_t iterations
        double objective
        double optimality

    ctypedef int (*pyoptim_progress_function)(const pyoptim_progress*, void*) noexcept nogil
    ctypedef int (*pyoptim_cancel_function)(void*) noexcept nogil

    pyoptim_code pyoptim_options_new(pyoptim_options** options, pyoptim_error* error)
    pyoptim_code pyoptim_options_free(pyoptim_options* options)
    pyoptim_code pyoptim_set_number(
        pyoptim_options* options, const char* name, double value, pyoptim_error* error)
    pyoptim_code pyoptim_set_text(
        pyoptim_options* options, const char* name, const char* value, pyoptim_error* error)
    pyoptim_code pyoptim_set_progress(
        pyoptim_options* options, pyoptim_progress_function function, void* user_data,
        pyoptim_error* error)
    pyoptim_code pyoptim_set_cancel(
        pyoptim_options* options, pyoptim_cancel_function function, void* user_data,
        pyoptim_error* error)

    enum:
        PYOPTIM_CONVERGED
        PYOPTIM_ITERATION_LIMIT
        PYOPTIM_TIME_LIMIT
        PYOPTIM_STOPPED_BY_CALLBACK
        PYOPTIM_ROUNDING_FLOOR
        PYOPTIM_STALLED
        PYOPTIM_UNBOUNDED
        PYOPTIM_BUDGET_SPENT
        PYOPTIM_NO_IMPROVEMENT
        PYOPTIM_DIVERGED

    ctypedef struct pyoptim_summary:
        int32_t status
        int64_t iterations
        double objective
        double optimality
        char message[512]

    ctypedef struct pyoptim_model

    pyoptim_code pyoptim_fit(
        const char* estimator, const pyoptim_matrix* X, const double* y, const double* weights,
        const pyoptim_options* options, pyoptim_model** model, pyoptim_summary* summary,
        pyoptim_error* error)
    pyoptim_code pyoptim_model_free(pyoptim_model* model)

    ctypedef struct pyoptim_description:
        int64_t features
        int64_t classes
        int64_t outputs
        int64_t support_vectors
        const double* labels
        const double* weights
        const double* intercepts

    pyoptim_code pyoptim_describe(
        const pyoptim_model* model, pyoptim_description* description, pyoptim_error* error)

    enum:
        PYOPTIM_PREDICTIONS
        PYOPTIM_DECISION_VALUES
        PYOPTIM_PROBABILITIES

    pyoptim_code pyoptim_predict(
        const pyoptim_model* model, int32_t what, const pyoptim_matrix* X, double* out,
        int64_t count, const pyoptim_options* options, pyoptim_error* error)
    pyoptim_code pyoptim_save(const pyoptim_model* model, const char* path, pyoptim_error* error)
    pyoptim_code pyoptim_load(
        const char* path, int64_t features, pyoptim_model** model, pyoptim_error* error)

    ctypedef double (*pyoptim_value_function)(int, const double*, void*) noexcept nogil
    ctypedef void (*pyoptim_derivative_function)(int, const double*, double*, void*) noexcept nogil

    ctypedef struct pyoptim_function:
        pyoptim_value_function value
        pyoptim_derivative_function gradient
        void* user_data

    pyoptim_code pyoptim_minimize(
        const char* solver, const pyoptim_function* function, int n, double* x,
        const double* lower, const double* upper, const pyoptim_options* options,
        pyoptim_summary* summary, pyoptim_error* error)
