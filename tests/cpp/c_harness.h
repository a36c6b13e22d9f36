/* What the tests in C share. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pyoptim/c_api.h"

static int failures;
static const char* context = "";
static pyoptim_error error;
static pyoptim_summary summary;

static void check(int passed, int line) {
  if (passed) return;
  fprintf(stderr, "FAILED line %d [%s]: %s\n", line, context, error.message);
  ++failures;
}
#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == PYOPTIM_OK && error.message[0] == '\0')
#define FAILS(call, code, words) CHECK((call) == (code) && strstr(error.message, words) != NULL)
#define REFUSED(call, words) FAILS(call, PYOPTIM_INVALID_ARGUMENT, words)
