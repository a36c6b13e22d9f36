// Predicts one row at a time from one model file, with pyoptim and with LIBSVM.
// Arguments: LIBSVM's shared library, the model file, a file of float64 rows, and their width.
// Prints the seconds a row for each, pyoptim's allocations, and the rows on which they differ.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <pyoptim/model.hpp>

#include "allocations.hpp"

namespace {

using pyoptim::Index;

/// LIBSVM's svm_node.
struct Node {
  int index;
  double value;
};

template <class Predict>
double best_seconds_a_row(Index rows, const Predict& predict) {
  double best = HUGE_VAL;
  double spent = 0;
  for (int pass = 0; pass < 2 || spent < 0.1; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    for (Index row = 0; row < rows; ++row) predict(row);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    spent += taken.count();
  }
  return best / static_cast<double>(rows);
}

}  // namespace

int main(int count, char** arguments) {
  void* libsvm = count == 5 ? dlopen(arguments[1], RTLD_LAZY) : nullptr;
  if (libsvm == nullptr) return EXIT_FAILURE;
  const auto load = reinterpret_cast<void* (*)(const char*)>(dlsym(libsvm, "svm_load_model"));
  const auto predict =
      reinterpret_cast<double (*)(void*, const Node*)>(dlsym(libsvm, "svm_predict"));

  const Index width = std::stoll(arguments[4]);
  std::vector<double> values(std::filesystem::file_size(arguments[3]) / sizeof(double));
  std::ifstream(arguments[3], std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), std::ssize(values) * Index{sizeof(double)});
  const Index rows = std::ssize(values) / width;
  std::vector<std::vector<Node>> nodes(rows);
  for (Index row = 0; row < rows; ++row) {
    for (int j = 0; j < width; ++j) {
      if (const double value = values[(row * width) + j]) nodes[row].push_back({j + 1, value});
    }
    nodes[row].push_back({-1, 0});
  }

  const pyoptim::Model model = pyoptim::load_model(arguments[2], width);
  std::vector<double> ours(rows);
  const auto predict_row = [&](Index row) {
    model.predict(pyoptim::DenseView<double>{&values[row * width], 1, width}, {&ours[row], 1});
  };
  predict_row(0);
  const long before = allocations;
  const double our_seconds = best_seconds_a_row(rows, predict_row);
  const long made = allocations - before;

  void* their_model = load(arguments[2]);
  std::vector<double> theirs(rows);
  const double their_seconds = best_seconds_a_row(
      rows, [&](Index row) { theirs[row] = predict(their_model, nodes[row].data()); });

  Index differing = 0;
  for (Index row = 0; row < rows; ++row) differing += std::abs(ours[row] - theirs[row]) > 1e-3;
  std::cout << our_seconds << ' ' << their_seconds << ' ' << made << ' ' << differing << '\n';
}
