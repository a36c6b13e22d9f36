/* A fit and a prediction through the C ABI, for native.py to time. */
#include <pyoptim/c_api.h>
#include <stddef.h>

pyoptim_model* c_fit(const char* name, const double* X, int64_t rows, int64_t columns,
                     const double* y) {
  const pyoptim_matrix data = {.rows = rows, .columns = columns, .values = X};
  pyoptim_model* model;
  pyoptim_summary summary;
  pyoptim_fit(name, &data, y, NULL, NULL, &model, &summary, NULL);
  return model;
}

void c_predict(const pyoptim_model* model, const double* X, int64_t rows, int64_t columns,
               double* out) {
  const pyoptim_matrix data = {.rows = rows, .columns = columns, .values = X};
  pyoptim_predict(model, PYOPTIM_PREDICTIONS, &data, out, rows, NULL, NULL);
}

void c_free(pyoptim_model* model) { pyoptim_model_free(model); }
