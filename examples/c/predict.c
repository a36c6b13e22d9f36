/* Loads a model, such as one that Python's pyoptim.save_libsvm_model wrote, and prints its
 * prediction for each row of numbers on standard input. */
#include <pyoptim/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static pyoptim_error error;

static void check(pyoptim_code code) {
  if (code == PYOPTIM_OK) return;
  fprintf(stderr, "%s\n", error.message);
  exit(EXIT_FAILURE);
}

static int read_row(double* row, int64_t features) {
  for (int64_t j = 0; j < features; ++j) {
    if (scanf("%lf", &row[j]) != 1) return 0;
  }
  return 1;
}

int main(int count, char** arguments) {
  const int64_t features = count == 3 ? atoll(arguments[2]) : 0;
  double* row = features > 0 ? calloc(features, sizeof *row) : NULL;
  if (row == NULL) {
    fprintf(stderr, "usage: predict MODEL FEATURES < rows\n");
    return EXIT_FAILURE;
  }
  pyoptim_model* model;
  check(pyoptim_check_abi(PYOPTIM_ABI_VERSION, &error));
  check(pyoptim_load(arguments[1], features, &model, &error));

  const pyoptim_matrix query = {.rows = 1, .columns = features, .values = row};
  while (read_row(row, features)) {
    double prediction;
    check(pyoptim_predict(model, PYOPTIM_PREDICTIONS, &query, &prediction, 1, NULL, &error));
    printf("%.17g\n", prediction);
  }
  pyoptim_model_free(model);
  free(row);
  return feof(stdin) ? EXIT_SUCCESS : EXIT_FAILURE;
}
