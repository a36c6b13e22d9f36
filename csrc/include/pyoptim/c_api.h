/* The C ABI of pyoptim. docs/native.md lists the estimators, solvers and settings.
 *
 * A function that can fail returns a code, and explains it in `error` unless that is NULL. No
 * exception leaves it. Arrays are read during the call and not kept. Within one ABI version,
 * nothing here changes its layout or meaning; names, codes and functions may be added. */
#ifndef PYOPTIM_C_API_H
#define PYOPTIM_C_API_H

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PYOPTIM_ABI_VERSION 1

/* Whether a call was valid. How a solve ended is in its summary. */
typedef int32_t pyoptim_code;
enum {
  PYOPTIM_OK = 0,
  PYOPTIM_INVALID_ARGUMENT = 1,
  PYOPTIM_OUT_OF_MEMORY = 2,
  PYOPTIM_FILE_ERROR = 3,
  PYOPTIM_CANCELLED = 4,
  PYOPTIM_INTERNAL_ERROR = 5
};

typedef struct pyoptim_error {
  char message[512]; /* empty after a success */
} pyoptim_error;

/* Pass PYOPTIM_ABI_VERSION. It fails if the library that was loaded has another version. */
pyoptim_code pyoptim_check_abi(int32_t version, pyoptim_error* error);

/* ---- Data */

enum {
  PYOPTIM_ROW_MAJOR = 0,
  PYOPTIM_COLUMN_MAJOR = 1,
  PYOPTIM_CSR_INT32 = 2, /* compressed sparse rows, with indices of that type */
  PYOPTIM_CSR_INT64 = 3
};
enum { PYOPTIM_FLOAT64 = 0, PYOPTIM_FLOAT32 = 1 };

/* With all but the first three fields zero, it is a row-major array of doubles. */
typedef struct pyoptim_matrix {
  int64_t rows;
  int64_t columns;
  const void* values;
  int32_t layout;
  int32_t precision;
  const void* indices;    /* the column of each value, from 0 */
  const int64_t* offsets; /* rows + 1 places in `values`; the last is their number */
} pyoptim_matrix;

/* ---- Options. Wherever they are taken, NULL stands for the defaults. */

typedef struct pyoptim_options pyoptim_options;

typedef struct pyoptim_progress {
  int64_t problem; /* which of the call's problems, such as a pair of classes */
  int64_t iterations;
  double objective;
  double optimality;
} pyoptim_progress;

/* These run on the thread that made the call. */
typedef int (*pyoptim_progress_function)(const pyoptim_progress* progress, void* user_data);
typedef int (*pyoptim_cancel_function)(void* user_data);

pyoptim_code pyoptim_options_new(pyoptim_options** options, pyoptim_error* error);
/* NULL is allowed. */
pyoptim_code pyoptim_options_free(pyoptim_options* options);

/* A name that the estimator or solver does not take is refused when the options are used. */
pyoptim_code pyoptim_set_number(pyoptim_options* options, const char* name, double value,
                                pyoptim_error* error);
pyoptim_code pyoptim_set_text(pyoptim_options* options, const char* name, const char* value,
                              pyoptim_error* error);

/* Sees every round. A result other than 0 ends the solve, which returns what it has so far. */
pyoptim_code pyoptim_set_progress(pyoptim_options* options, pyoptim_progress_function function,
                                  void* user_data, pyoptim_error* error);
/* Asked about every 20 ms. A result other than 0 abandons the call with PYOPTIM_CANCELLED. */
pyoptim_code pyoptim_set_cancel(pyoptim_options* options, pyoptim_cancel_function function,
                                void* user_data, pyoptim_error* error);

/* ---- How a solve ended */

enum {
  PYOPTIM_CONVERGED = 0,
  PYOPTIM_ITERATION_LIMIT = 1,
  PYOPTIM_TIME_LIMIT = 2,
  PYOPTIM_STOPPED_BY_CALLBACK = 3,
  PYOPTIM_ROUNDING_FLOOR = 4,
  PYOPTIM_STALLED = 5,
  PYOPTIM_UNBOUNDED = 6,
  PYOPTIM_BUDGET_SPENT = 7,
  PYOPTIM_NO_IMPROVEMENT = 8,
  PYOPTIM_DIVERGED = 9
};

typedef struct pyoptim_summary {
  int32_t status;
  int64_t iterations;
  double objective;
  double optimality;
  char message[512];
} pyoptim_summary;

/* ---- Models. One never changes, so any number of threads may use it at once. */

typedef struct pyoptim_model pyoptim_model;

/* `estimator` is a name such as "SVC" or "Lasso". `y` has a target or a whole-number label for each
 * row, and may be NULL for "OneClassSVM". `weights` is NULL or has one for each row. After a
 * failure `*model` is NULL. */
pyoptim_code pyoptim_fit(const char* estimator, const pyoptim_matrix* X, const double* y,
                         const double* weights, const pyoptim_options* options,
                         pyoptim_model** model, pyoptim_summary* summary, pyoptim_error* error);

/* NULL is allowed. */
pyoptim_code pyoptim_model_free(pyoptim_model* model);

/* The arrays belong to the model. */
typedef struct pyoptim_description {
  int64_t features;
  int64_t classes;          /* 0 unless it is a classifier */
  int64_t outputs;          /* `classes` if that is above 2, and otherwise 1 */
  int64_t support_vectors;  /* 0 for a linear model */
  const double* labels;     /* `classes` of them, ascending */
  const double* weights;    /* outputs x features; NULL for a kernel SVM */
  const double* intercepts; /* `outputs` of them; NULL for a kernel SVM */
} pyoptim_description;

pyoptim_code pyoptim_describe(const pyoptim_model* model, pyoptim_description* description,
                              pyoptim_error* error);

enum {
  PYOPTIM_PREDICTIONS = 0,     /* one a row: a label, a target, or +1 and -1 for in- and outliers */
  PYOPTIM_DECISION_VALUES = 1, /* rows x outputs; of two classes, above 0 favours the second */
  PYOPTIM_PROBABILITIES = 2    /* rows x classes */
};

/* `count` is the length of `out`, which must be exact. Of the options, it uses only "threads" and
 * the cancel function. */
pyoptim_code pyoptim_predict(const pyoptim_model* model, int32_t what, const pyoptim_matrix* X,
                             double* out, int64_t count, const pyoptim_options* options,
                             pyoptim_error* error);

/* A kernel SVM's file is in LIBSVM's format. That does not say how wide the data was, so with
 * `features` of 0 it is taken to end at the last feature that the file uses. */
pyoptim_code pyoptim_save(const pyoptim_model* model, const char* path, pyoptim_error* error);
pyoptim_code pyoptim_load(const char* path, int64_t features, pyoptim_model** model,
                          pyoptim_error* error);

/* ---- Minimising a function */

/* These are also the signatures that Python's Function takes as a scipy.LowLevelCallable. */
typedef double (*pyoptim_value_function)(int n, const double* x, void* user_data);
typedef void (*pyoptim_derivative_function)(int n, const double* x, double* out, void* user_data);

typedef struct pyoptim_function {
  pyoptim_value_function value;         /* NaN or infinity marks a point outside the domain */
  pyoptim_derivative_function gradient; /* may be NULL for "CoordinateDescent" */
  void* user_data;
} pyoptim_function;

/* `solver` is a name such as "GradientDescent". `x` holds the start, and after PYOPTIM_OK the
 * result. `lower` and `upper` are each NULL, or have a bound for each variable. */
pyoptim_code pyoptim_minimize(const char* solver, const pyoptim_function* function, int n,
                              double* x, const double* lower, const double* upper,
                              const pyoptim_options* options, pyoptim_summary* summary,
                              pyoptim_error* error);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */

#endif
