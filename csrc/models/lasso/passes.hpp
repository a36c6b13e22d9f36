// Questions about rows that each chunk answers alone and in one read, and whose answers merge.
#pragma once

#include <cstdint>
#include <string>

#include "base/message.hpp"
#include "models/lasso/row_summary.hpp"

namespace pyoptim::lasso {

/// Each with what follows it, and after the arrow, its answer under each weighting of the rows.
/// A centre has an entry for each column, and is what the whole design takes from it.
enum class Question : std::uint8_t {
  summary,   ///< -> RowSummary
  frames,    ///< -> a RowSummary whose products are only the diagonal, as one column
  residual,  ///< set, centre, x, target, its centre, whether slopes are wanted -> sums: r'r, X'r
  products,  ///< set, centre, first -> sums, as of Design::products
};

/// Sums are the `means` of a summary that has no products.
std::vector<RowSummary> read_answers(const std::string& bytes);

/// `data.weights` holds one weighting of the rows after another.
Message answer(const std::string& question, const LassoData& data, const Team& team);
Message merge_answers(std::span<const std::string> answers);

}  // namespace pyoptim::lasso
