/* Minimising a function through the C ABI, from C. */
#include "c_harness.h"

static double out[2];
static double bowl(int n, const double* x, void* centre) {
  double total = 0;
  for (int j = 0; j < n; ++j) total += cosh(x[j] - ((double*)centre)[j]);
  return total;
}

static void bowl_gradient(int n, const double* x, double* gradient, void* centre) {
  for (int j = 0; j < n; ++j) gradient[j] = sinh(x[j] - ((double*)centre)[j]);
}

static double centre[] = {1, -2};
static const pyoptim_function function = {bowl, bowl_gradient, centre};

static pyoptim_code minimize(const char* solver, const pyoptim_function* given, const double* upper,
                             const pyoptim_options* options) {
  out[0] = out[1] = 0;
  return pyoptim_minimize(solver, given, 2, out, NULL, upper, options, &summary, &error);
}

static void minimises(const char* solver) {
  context = solver;
  OK(minimize(solver, &function, NULL, NULL));
  CHECK(summary.status == PYOPTIM_CONVERGED && fabs(out[0] - 1) + fabs(out[1] + 2) < 1e-3);
  CHECK(fabs(summary.objective - 2) < 1e-6 && summary.iterations > 0);
  OK(minimize(solver, &function, (double[]){0.5, INFINITY}, NULL));
  CHECK(fabs(out[0] - 0.5) + fabs(out[1] + 2) < 1e-3);

  REFUSED(minimize(solver, NULL, NULL, NULL), "NULL");
  REFUSED(minimize(solver, &(pyoptim_function){0}, NULL, NULL), "NULL");
  REFUSED(minimize(solver, &function, (double[]){NAN, 1}, NULL), "bounds");
  REFUSED(pyoptim_minimize(solver, &function, -1, out, NULL, NULL, NULL, &summary, &error), "-1");
  REFUSED(pyoptim_minimize(solver, &function, 2, NULL, NULL, NULL, NULL, &summary, &error), "NULL");
  REFUSED(pyoptim_minimize(solver, &function, 2, out, NULL, NULL, NULL, NULL, &error), "NULL");
  out[0] = NAN;
  REFUSED(pyoptim_minimize(solver, &function, 2, out, NULL, NULL, NULL, &summary, &error),
          "finite");
  const pyoptim_code without =
      minimize(solver, &(pyoptim_function){bowl, NULL, centre}, NULL, NULL);
  CHECK(without == (strcmp(solver, "CoordinateDescent") ? PYOPTIM_INVALID_ARGUMENT : PYOPTIM_OK));
}

static int always(void* user_data) { return user_data == NULL; }

static void ends_an_endless_run(void) {
  pyoptim_options* options = NULL;
  OK(pyoptim_options_new(&options, &error));
  OK(pyoptim_set_progress(options, NULL, NULL, &error));
  OK(pyoptim_set_number(options, "tol", 0, &error));
  OK(pyoptim_set_number(options, "step", 1e-9, &error));
  OK(pyoptim_set_number(options, "max_iter", 1e15, &error));
  OK(pyoptim_set_cancel(options, always, NULL, &error));
  FAILS(minimize("GradientDescent", &function, NULL, options), PYOPTIM_CANCELLED, "cancelled");
  OK(pyoptim_set_cancel(options, NULL, NULL, &error));
  OK(pyoptim_set_number(options, "max_time", 0.01, &error));
  OK(minimize("GradientDescent", &function, NULL, options));
  CHECK(summary.status == PYOPTIM_TIME_LIMIT);
  pyoptim_options_free(options);
}

int main(void) {
  ends_an_endless_run();
  minimises("GradientDescent");
  minimises("SubgradientDescent");
  minimises("CoordinateDescent");
  minimises("Newton");
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
