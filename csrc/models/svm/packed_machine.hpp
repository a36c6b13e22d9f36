// Support vectors and coefficients laid out for the tiles, in one precision.
#pragma once

#include <vector>

#include "kernel/panels.hpp"
#include "models/svm/readout.hpp"

namespace pyoptim::svm {

template <class T>
class PackedMachine {
 public:
  PackedMachine(const MatrixView& support_vectors, const SvmCoefficients& model,
                const Readout& readout, const Layout& layout, const Team& team);
  PackedMachine(const PackedMachine&) = delete;
  PackedMachine& operator=(const PackedMachine&) = delete;
  ~PackedMachine() = default;

  [[nodiscard]] const simd::Routines<T>& routines() const { return *routines_; }
  [[nodiscard]] const PreparedRows<T>& rows() const { return rows_; }
  [[nodiscard]] double cycles_per_query() const { return cycles_per_query_; }

  /// Adds to Readout::sum_count() sums for each of at most `tile_rows` queries.
  void add_sums(const PreparedRows<T>& queries, Indices ids, double* sums, Buffer<T>& scratch,
                const Team& team) const;

 private:
  const simd::Routines<T>* routines_;
  Index lines_;
  PreparedRows<T> rows_;
  std::vector<Segment> groups_;  // in lanes, each a whole number of vectors
  std::vector<Panels<T>> chunks_;
  Buffer<double> coefficients_;  // lines x stride
  Index stride_ = 0;
  double cycles_per_query_ = 0;
};

}  // namespace pyoptim::svm
