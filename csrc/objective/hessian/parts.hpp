// What the two ways to form a Hessian from rows share.
#pragma once

#include <optional>

#include "linalg/gram_matrix.hpp"
#include "objective/row_losses.hpp"

namespace pyoptim::hessian {

/// Members, each with what its Hessian is multiplied by.
struct Picks {
  std::vector<Index> positions;
  Point factors;
};

/// Variables by their place in the model. The intercept's slot follows the columns.
struct Variables {
  std::vector<Index> slots;
  std::vector<Index> outputs;
  Point centre;
  /// Whether the columns among them follow one another, each once.
  bool consecutive = true;

  Variables(const RowLosses& losses, Indices variables);

  [[nodiscard]] Index size() const { return std::ssize(slots); }
  /// The one output that all are in, or -1.
  [[nodiscard]] Index only_output() const {
    return std::ranges::count(outputs, outputs[0]) == size() ? outputs[0] : -1;
  }
};

/// Each row's second derivative in one output, or with -1, their sum over all outputs. It is kept
/// in `room` if the losses do not hold it.
std::span<const double> curvatures_in(const RowLosses& losses, Index output, Point& room);

/// By matrix products over blocks of rows made dense.
Table by_blocks(const RowLosses& losses, Indices variables, const Picks& picks, bool single);

/// By the pairs of stored entries in each row. Nothing if centring would cancel too much of it.
std::optional<Table> by_pairs(const RowLosses& losses, Indices indices, const Picks& picks,
                              double cycles);

}  // namespace pyoptim::hessian
