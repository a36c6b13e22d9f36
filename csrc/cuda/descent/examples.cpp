#include "cuda/descent/examples.hpp"

namespace pyoptim {
namespace cuda {
namespace {

/// One thread cannot fill the bus, so a large matrix goes up in parts, each on its own lane.
template <class T>
DenseView<T> upload_rows(const DenseView<T>& view, Array<std::byte>& storage, Lane& lane,
                         const Team& team) {
  constexpr Index least_part_bytes = 32 << 20;
  constexpr Index most_parts = 8;
  const Index bytes = view.rows * view.columns * Index{sizeof(T)};
  T* to = reinterpret_cast<T*>(storage.reserve(bytes, lane));
  lane.wait();
  const Index parts = std::min(divide_up(bytes, least_part_bytes), most_parts);
  const Index part_rows = divide_up(view.rows, parts);
  const Index run = divide_up(1 << 16, view.columns);
  team.for_each(parts, static_cast<double>(bytes), [&](Index part, int) {
    Lane own(team);
    std::vector<T> packed;
    const Index end = std::min((part + 1) * part_rows, view.rows);
    for (Index first = part * part_rows; first < end; first += run) {
      const Index length = std::min(run, end - first);
      const T* from = view.data + (first * view.row_stride);
      if (view.row_stride != view.columns) {
        packed.resize(length * view.columns);
        for (Index k = 0; k < length; ++k) {
          std::copy_n(from + (k * view.row_stride), view.columns, &packed[k * view.columns]);
        }
        from = packed.data();
      }
      own.upload(to + (first * view.columns), from, length * view.columns);
    }
    own.wait();
  });
  return {to, view.rows, view.columns};
}

/// It keeps the predictions, so that a line search reads no row.
class Lines final : public LineSum {
 public:
  explicit Lines(DenseExamples& examples) : examples_(&examples) {
    origins_.reserve(examples.count(), examples.lane());
    changes_.reserve(examples.count(), examples.lane());
  }

  LossValue move_to(const Point& x) override {
    examples_->predict(x, origins_.data());
    return value_of(examples_->settle({origins_.data()}));
  }

  void aim(const Point& direction) override {
    examples_->predict(direction, changes_.data());
    settled_ = 0;
  }

  LinePoint look(double step) override { return examples_->look(line_to(step)); }

  LossValue settle(double step) override {
    const DenseExamples::Line line = line_to(step);
    settled_ = step;
    return value_of(examples_->settle(line));
  }

 private:
  [[nodiscard]] DenseExamples::Line line_to(double step) const {
    return {origins_.data(), changes_.data(), step - settled_};
  }

  [[nodiscard]] LossValue value_of(Evaluation found) const {
    return {found.value, std::move(found.gradient), static_cast<double>(examples_->count())};
  }

  DenseExamples* examples_;
  Array<double> origins_;
  Array<double> changes_;
  double settled_ = 0;
};

}  // namespace

DenseExamples::DenseExamples(const Examples& examples, const Team& team)
    : lane_(team),
      loss_(examples.loss),
      count_(examples.rows->count()),
      columns_(examples.rows->columns()) {
  const MatrixView& view = examples.rows->view();
  if (const auto* floats = std::get_if<DenseView<float>>(&view)) {
    rows_ = upload_rows(*floats, storage_, lane_, team);
  } else {
    rows_ = upload_rows(std::get<DenseView<double>>(view), storage_, lane_, team);
  }
  Point values(count_);
  for (Index row = 0; row < count_; ++row) values[row] = examples.target(row);
  targets_.assign(values, lane_);
  for (Index row = 0; row < count_; ++row) values[row] = examples.weight(row) / count_;
  weights_.assign(values, lane_);
  predictions_.reserve(count_, lane_);
  terms_.reserve(2 * count_, lane_);
  totals_.reserve(columns_ + 1, lane_);
}

Evaluation DenseExamples::mean_loss(const Point& x) {
  predict(x, predictions_.data());
  return settle({predictions_.data()});
}

Point DenseExamples::curvature_times(double curvature, const Point& direction) {
  predict(direction, predictions_.data());
  Point product = settle({predictions_.data()}, {LossType::half_squared}, nullptr).gradient;
  for (double& entry : product) entry *= curvature;
  return product;
}

std::unique_ptr<LineSum> DenseExamples::line_sum() { return std::make_unique<Lines>(*this); }

}  // namespace cuda

std::unique_ptr<DeviceExamples> cuda_examples(const Examples& examples, const Team& team) {
  return std::make_unique<cuda::DenseExamples>(examples, team);
}

}  // namespace pyoptim
