#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The native core of pyoptim. Private: use the Python classes.";
  pyoptim::bindings::bind_config(module);
  pyoptim::bindings::bind_cluster(module);
  pyoptim::bindings::bind_descent(module);
  pyoptim::bindings::bind_sgd(module);
  pyoptim::bindings::bind_lasso(module);
  pyoptim::bindings::bind_least_squares(module);
  pyoptim::bindings::bind_linear(module);
  pyoptim::bindings::bind_linear_model(module);
  pyoptim::bindings::bind_svm(module);
  pyoptim::bindings::bind_svm_cluster(module);
  pyoptim::bindings::bind_libsvm_file(module);
}
