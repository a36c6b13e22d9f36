// The outer loop of SMO, over any gradient store.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "base/monitor.hpp"
#include "pyoptim/smo.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

struct Solution {
  State state;
  Verdict verdict;
  /// The multiplier of each side's equality. With one side it is the intercept.
  std::array<double, 2> levels{};
  Summary summary;
};

/// What a solve needs beside its problem.
struct Session {
  const SmoOptions* options;
  Monitor* monitor;
  const Team* team;
  Index problem_number = 0;
  /// If set, it sees the variables before each round, ahead of the monitor.
  std::function<void(const Progress&, std::span<const Variable>)> observer;
  /// For a solution that will only be scored: it is not checked in float64 while noise is small.
  bool rough = false;
};

/// A solve so far, which a store of higher precision can take over.
struct Attempt {
  Index iterations = 0;
  History history;
  /// Left empty if float32 tiles could take it no further.
  std::optional<Solution> solution;
};

/// Refuses bad options.
void validate(const SmoOptions& options);

/// Whether the rule takes one pair a round among all variables, rather than a block.
bool is_textbook(PairRule rule);

template <class T>
void run_outer_loop(const Problem& problem, GradientStore<T>& store, const Session& session,
                    Attempt& attempt);

}  // namespace pyoptim::smo
