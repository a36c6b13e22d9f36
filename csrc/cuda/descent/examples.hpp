// Dense examples in the card's memory.
#pragma once

#include <variant>

#include "cuda/lane.hpp"
#include "objective/device_examples.hpp"

namespace pyoptim::cuda {

/// Rows in the precision in which they were given, with no gaps between them.
using DenseRows = std::variant<DenseView<double>, DenseView<float>>;

class DenseExamples final : public DeviceExamples {
 public:
  DenseExamples(const Examples& examples, const Team& team);

  Evaluation mean_loss(const Point& x) override;
  Point curvature_times(double curvature, const Point& direction) override;
  std::unique_ptr<LineSum> line_sum() override;

  [[nodiscard]] Lane& lane() { return lane_; }
  [[nodiscard]] const DenseRows& rows() const { return rows_; }
  [[nodiscard]] Index count() const { return count_; }

  /// The predictions of all rows, on the card, are `origins + step * changes`.
  struct Line {
    double* origins;
    const double* changes = nullptr;  ///< null for zeros
    double step = 0;
  };
  void predict(const Point& x, double* out);
  /// Moves the origins along the line, and gives the mean loss there.
  Evaluation settle(const Line& line) { return settle(line, loss_, targets_.data()); }
  LinePoint look(const Line& line);

 private:
  /// Null targets are zeros.
  Evaluation settle(const Line& line, const Loss& loss, const double* targets);

  Lane lane_;
  Loss loss_;
  Index count_;
  Index columns_;
  Array<std::byte> storage_;
  DenseRows rows_;
  Array<double> targets_;
  Array<double> weights_;  // they sum to 1
  Array<double> point_;
  Array<double> predictions_;
  Array<double> terms_;  // two for each row
  Array<double> partials_;
  Array<double> totals_;
};

}  // namespace pyoptim::cuda
