/* The models of the C ABI, from C: they give right answers, and every bad argument gets an error.
 */
#include "c_harness.h"

enum { ROWS = 60, COLUMNS = 3, ENTRIES = ROWS * COLUMNS };
#define COUNT(array) (sizeof(array) / sizeof *(array))

static double values[ENTRIES], labels[ROWS], targets[ROWS], out[ENTRIES], other[ENTRIES];
static int32_t indices[ENTRIES];
static int64_t offsets[ROWS + 1];
static const pyoptim_matrix X = {.rows = ROWS, .columns = COLUMNS, .values = values};
static const pyoptim_matrix sparse = {ROWS, COLUMNS, values, PYOPTIM_CSR_INT32,
                                      0,    indices, offsets};

static const struct Estimator {
  const char* name;
  const double* y;
  double alpha; /* where the default is too strong to learn the target */
} estimators[] = {
    {"SVC", labels, 0},
    {"NuSVC", labels, 0},
    {"SVR", targets, 0},
    {"NuSVR", targets, 0},
    {"OneClassSVM", NULL, 0},
    {"LinearSVC", labels, 0},
    {"LinearSVR", targets, 0},
    {"LogisticRegression", labels, 0},
    {"Lasso", targets, 0.001},
    {"ElasticNet", targets, 0.001},
    {"LinearRegression", targets, 0},
    {"SGDRegressor", targets, 0},
    {"SGDClassifier", labels, 0},
};

/* Three clusters with labels -5, 2 and 9, and a linear target. Every value is also a float. */
static void make_data(void) {
  for (int i = 0; i < ROWS; ++i) {
    double* row = values + i * COLUMNS;
    for (int j = 0; j < COLUMNS; ++j) {
      row[j] = round(16 * sin(i * 7.3 + j * j * 2.1 * i)) / 64 + (i % 3 == j);
      indices[i * COLUMNS + j] = j;
    }
    offsets[i + 1] = (i + 1) * COLUMNS;
    labels[i] = 7 * (i % 3) - 5;
    targets[i] = row[0] - 2 * row[1] + 3;
  }
}

static double mean_gap(const double* a, const double* b) {
  double total = 0;
  for (int i = 0; i < ROWS; ++i) total += fabs(a[i] - b[i]);
  return total / ROWS;
}

/* Fits, predicts into `out` and frees. */
static pyoptim_code run(const char* name, const pyoptim_matrix* data, const double* y,
                        const double* weights, const pyoptim_options* options) {
  pyoptim_model* model = (pyoptim_model*)&error;
  pyoptim_code code = pyoptim_fit(name, data, y, weights, options, &model, &summary, &error);
  CHECK((code == PYOPTIM_OK) == (model != NULL));
  if (model) code = pyoptim_predict(model, PYOPTIM_PREDICTIONS, data, out, ROWS, NULL, &error);
  CHECK(pyoptim_model_free(model) == PYOPTIM_OK);
  return code;
}

static pyoptim_code run_with(const struct Estimator* estimator, const char* name, double value) {
  pyoptim_options* options = NULL;
  OK(pyoptim_options_new(&options, &error));
  OK(pyoptim_set_number(options, "max_time", 0.02, &error)); /* extremes can be slow to solve */
  pyoptim_code code = pyoptim_set_number(options, name, value, &error);
  if (code == PYOPTIM_OK) code = run(estimator->name, &X, estimator->y, NULL, options);
  pyoptim_options_free(options);
  return code;
}

static void learns_from_every_layout(const struct Estimator* estimator) {
  pyoptim_options* options = NULL;
  OK(pyoptim_options_new(&options, &error));
  if (estimator->alpha > 0) OK(pyoptim_set_number(options, "alpha", estimator->alpha, &error));
  OK(run(estimator->name, &X, estimator->y, NULL, options));
  CHECK(summary.status == PYOPTIM_CONVERGED || summary.status == PYOPTIM_NO_IMPROVEMENT);
  if (estimator->y) CHECK(mean_gap(out, estimator->y) < 0.1);
  memcpy(other, out, sizeof out);
  float by_columns[ENTRIES];
  for (int k = 0; k < ENTRIES; ++k) by_columns[k % COLUMNS * ROWS + k / COLUMNS] = (float)values[k];
  const pyoptim_matrix floats = {ROWS, COLUMNS, by_columns, PYOPTIM_COLUMN_MAJOR, PYOPTIM_FLOAT32,
                                 0,    0};
  OK(run(estimator->name, &floats, estimator->y, NULL, options));
  CHECK(mean_gap(out, other) < 0.01);
  OK(run(estimator->name, &sparse, estimator->y, NULL, options));
  CHECK(mean_gap(out, other) < 0.01);
  pyoptim_options_free(options);
}

static void survives_a_file(const struct Estimator* estimator) {
  pyoptim_model *model = NULL, *loaded = NULL;
  pyoptim_description about = {0};
  OK(pyoptim_fit(estimator->name, &X, estimator->y, NULL, NULL, &model, &summary, &error));
  OK(pyoptim_save(model, "c_api.model", &error));
  OK(pyoptim_load("c_api.model", 0, &loaded, &error));
  OK(pyoptim_describe(loaded, &about, &error));
  CHECK(about.features == COLUMNS && about.classes == (estimator->y == labels ? 3 : 0));
  CHECK(about.classes == 0 || about.labels[0] == -5);
  CHECK((about.weights == NULL) == (about.support_vectors > 0));
  const int64_t count = ROWS * about.outputs;
  OK(pyoptim_predict(model, PYOPTIM_DECISION_VALUES, &X, out, count, NULL, &error));
  OK(pyoptim_predict(loaded, PYOPTIM_DECISION_VALUES, &X, other, count, NULL, &error));
  CHECK(memcmp(out, other, count * sizeof *out) == 0);
  pyoptim_model_free(model);
  pyoptim_model_free(loaded);
  remove("c_api.model");
}

/* Both fitting and predicting must refuse it. */
static void refuses_matrix(const struct Estimator* estimator, const pyoptim_model* model,
                           pyoptim_matrix bad, const char* words) {
  REFUSED(run(estimator->name, &bad, estimator->y, NULL, NULL), words);
  REFUSED(pyoptim_predict(model, PYOPTIM_PREDICTIONS, &bad, out, ROWS, NULL, &error), words);
}
#define BAD_FIELD(good, field, value, words)      \
  do {                                            \
    pyoptim_matrix bad = good;                    \
    bad.field = value;                            \
    refuses_matrix(estimator, model, bad, words); \
  } while (0)
#define BAD_ENTRY(matrix, place, value, words)       \
  do {                                               \
    const double before = place;                     \
    place = value;                                   \
    refuses_matrix(estimator, model, matrix, words); \
    place = before;                                  \
  } while (0)

static void refuses_bad_data(const struct Estimator* estimator) {
  pyoptim_model* model = NULL;
  OK(pyoptim_fit(estimator->name, &X, estimator->y, NULL, NULL, &model, &summary, &error));
  BAD_FIELD(X, rows, -1, "rows");
  BAD_FIELD(X, rows, INT64_MAX, "rows");
  BAD_FIELD(X, rows, 0, "");
  BAD_FIELD(X, columns, 0, "columns");
  BAD_FIELD(X, columns, INT64_MIN, "columns");
  BAD_FIELD(X, columns, (int64_t)1 << 45, "entries");
  BAD_FIELD(sparse, columns, INT64_MAX, "columns");
  BAD_FIELD(X, values, NULL, "NULL");
  BAD_FIELD(X, values, (const char*)values + 1, "aligned");
  BAD_FIELD(X, layout, 4, "layout");
  BAD_FIELD(X, precision, -1, "precision");
  BAD_FIELD(sparse, indices, NULL, "NULL");
  BAD_FIELD(sparse, offsets, NULL, "NULL");
  BAD_ENTRY(X, values[7], NAN, "NaN");
  BAD_ENTRY(sparse, values[7], INFINITY, "infinity");
  BAD_ENTRY(sparse, indices[7], COLUMNS, "malformed");
  BAD_ENTRY(sparse, indices[7], INT32_MIN, "malformed");
  BAD_ENTRY(sparse, offsets[0], -1, "malformed");
  BAD_ENTRY(sparse, offsets[7], 1000000, "malformed");
  BAD_ENTRY(sparse, offsets[ROWS], INT64_MAX, "malformed");
  pyoptim_model_free(model);

#ifndef PYOPTIM_SANITIZED /* a sanitizer's operator new ends the process, and does not throw */
  pyoptim_matrix vast = sparse;
  vast.columns = (int64_t)1 << 45;
  const pyoptim_code code = run(estimator->name, &vast, estimator->y, NULL, NULL);
  CHECK(code == PYOPTIM_INVALID_ARGUMENT || code == PYOPTIM_OUT_OF_MEMORY);
#endif

  double spoilt[ROWS] = {0};
  REFUSED(run(estimator->name, &X, estimator->y, spoilt, NULL), "");
  const double bad_weights[] = {NAN, INFINITY, -1};
  for (size_t k = 0; k < COUNT(bad_weights); ++k) {
    for (int i = 0; i < ROWS; ++i) spoilt[i] = i == 5 ? bad_weights[k] : 1;
    REFUSED(run(estimator->name, &X, estimator->y, spoilt, NULL), "eight");
  }
  if (estimator->y == NULL) return;
  REFUSED(run(estimator->name, &X, NULL, NULL, NULL), "y has 0");
  memcpy(spoilt, estimator->y, sizeof spoilt);
  spoilt[5] = NAN;
  REFUSED(run(estimator->name, &X, spoilt, NULL, NULL), "y ");
  if (estimator->y == labels) REFUSED(run(estimator->name, &X, targets, NULL, NULL), "whole");
}

static void refuses_bad_settings(const struct Estimator* estimator) {
  const char* names[] = {"C",       "nu",         "epsilon",       "gamma",    "degree",
                         "tol",     "max_iter",   "alpha",         "l1_ratio", "seed",
                         "kernel",  "loss",       "fit_intercept", "positive", "probability",
                         "threads", "cache_size", "max_time",      "typo"};
  for (size_t k = 0; k < COUNT(names); ++k) {
    context = names[k];
    REFUSED(run_with(estimator, names[k], NAN), names[k]);
    REFUSED(run_with(estimator, names[k], -0.5), "");
    REFUSED(run_with(estimator, names[k], -INFINITY), "");
    const double extremes[] = {0, 1e-300, 1e300, INFINITY};
    for (size_t e = 0; e < COUNT(extremes); ++e) {
      const pyoptim_code code = run_with(estimator, names[k], extremes[e]);
      CHECK(code == PYOPTIM_INVALID_ARGUMENT || (code == PYOPTIM_OK && isfinite(out[0])));
    }
  }
}

static void refuses_bad_calls(void) {
  pyoptim_model *model = NULL, *none = NULL;
  pyoptim_options* options = NULL;
  pyoptim_description about;
  OK(pyoptim_check_abi(PYOPTIM_ABI_VERSION, &error));
  REFUSED(pyoptim_check_abi(PYOPTIM_ABI_VERSION + 1, &error), "version");
  OK(pyoptim_options_new(&options, &error));
  OK(pyoptim_fit("SVC", &X, labels, NULL, options, &model, &summary, &error));

  REFUSED(pyoptim_options_new(NULL, &error), "NULL");
  REFUSED(pyoptim_set_number(NULL, "C", 1, &error), "NULL");
  REFUSED(pyoptim_set_number(options, NULL, 1, &error), "NULL");
  REFUSED(pyoptim_set_text(options, "kernel", NULL, &error), "NULL");
  REFUSED(pyoptim_set_progress(NULL, NULL, NULL, &error), "NULL");
  REFUSED(pyoptim_set_cancel(NULL, NULL, NULL, &error), "NULL");
  REFUSED(run(NULL, &X, labels, NULL, NULL), "NULL");
  REFUSED(run("svc", &X, labels, NULL, NULL), "one of: SVC");
  REFUSED(run("SVC", NULL, labels, NULL, NULL), "NULL");
  REFUSED(pyoptim_fit("SVC", &X, labels, NULL, NULL, NULL, &summary, &error), "NULL");
  REFUSED(pyoptim_fit("SVC", &X, labels, NULL, NULL, &none, NULL, &error), "NULL");
  CHECK(pyoptim_fit("SVC", NULL, NULL, NULL, NULL, NULL, NULL, NULL) == PYOPTIM_INVALID_ARGUMENT);
  REFUSED(pyoptim_describe(NULL, &about, &error), "NULL");
  REFUSED(pyoptim_describe(model, NULL, &error), "NULL");
  REFUSED(pyoptim_predict(NULL, 0, &X, out, ROWS, NULL, &error), "NULL");
  REFUSED(pyoptim_predict(model, 0, &X, NULL, ROWS, NULL, &error), "NULL");
  REFUSED(pyoptim_predict(model, 3, &X, out, ROWS, NULL, &error), "what");
  REFUSED(pyoptim_predict(model, 0, &X, out, ROWS - 1, NULL, &error), "room");
  REFUSED(pyoptim_predict(model, 0, &X, out, -1, NULL, &error), "count");
  REFUSED(pyoptim_predict(model, PYOPTIM_PROBABILITIES, &X, out, ENTRIES, NULL, &error), "without");
  const pyoptim_matrix narrow = {.rows = ROWS, .columns = 2, .values = values};
  REFUSED(pyoptim_predict(model, 0, &narrow, out, ROWS, NULL, &error), "features");
  const pyoptim_matrix empty = {.columns = COLUMNS};
  OK(pyoptim_predict(model, 0, &empty, NULL, 0, NULL, &error));

  REFUSED(pyoptim_describe((pyoptim_model*)options, &about, &error), "kind");
  REFUSED(run("SVC", &X, labels, NULL, (pyoptim_options*)model), "kind");
  CHECK(pyoptim_model_free((pyoptim_model*)options) == PYOPTIM_INVALID_ARGUMENT);
  CHECK(pyoptim_options_free((pyoptim_options*)model) == PYOPTIM_INVALID_ARGUMENT);

  REFUSED(pyoptim_save(model, NULL, &error), "NULL");
  REFUSED(pyoptim_load(NULL, 0, &none, &error), "NULL");
  REFUSED(pyoptim_load("c_api.model", -1, &none, &error), "features");
  REFUSED(pyoptim_load(__FILE__, 0, &none, &error), "line 1");
  FAILS(pyoptim_save(model, "missing/c_api.model", &error), PYOPTIM_FILE_ERROR, "missing");
  FAILS(pyoptim_load("missing", 0, &none, &error), PYOPTIM_FILE_ERROR, "missing");
  FAILS(pyoptim_load(".", 0, &none, &error), PYOPTIM_FILE_ERROR, "");

  char long_name[2000] = {0};
  memset(long_name, 'a', sizeof long_name - 1);
  REFUSED(pyoptim_set_number(options, long_name, NAN, &error), "aaa");
  CHECK(strlen(error.message) == sizeof error.message - 1);
  OK(pyoptim_set_text(options, "kernel", "gauss", &error));
  REFUSED(run("SVC", &X, labels, NULL, options), "rbf");
  REFUSED(run("LinearRegression", &X, targets, NULL, options), "no setting 'kernel'");
  pyoptim_model_free(model);
  pyoptim_options_free(options);
}

static int stop_at_second_round(const pyoptim_progress* progress, void* rounds) {
  return isfinite(progress->objective) && ++*(int*)rounds == 2;
}

static void stops_when_asked(void) {
  pyoptim_options* options = NULL;
  int rounds = 0;
  OK(pyoptim_options_new(&options, &error));
  OK(pyoptim_set_progress(options, stop_at_second_round, &rounds, &error));
  OK(run("SVC", &X, labels, NULL, options));
  CHECK(summary.status == PYOPTIM_STOPPED_BY_CALLBACK && rounds == 2);

  pyoptim_options_free(options);
}

int main(void) {
  make_data();
  for (size_t k = 0; k < COUNT(estimators); ++k) {
    const int before = failures;
    context = estimators[k].name;
    learns_from_every_layout(&estimators[k]);
    survives_a_file(&estimators[k]);
    refuses_bad_data(&estimators[k]);
    refuses_bad_settings(&estimators[k]);
    if (failures > before) fprintf(stderr, "... in %s\n", estimators[k].name);
  }
  context = "";
  refuses_bad_calls();
  stops_when_asked();
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
