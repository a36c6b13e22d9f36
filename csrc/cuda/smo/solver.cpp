// SMO on the card. Each problem has a lane of its own, so several run at once.
#include "cuda/smo/store.hpp"
#include "solvers/smo/device_solver.hpp"

namespace pyoptim {
namespace cuda {
namespace {

class Solver final : public smo::Solver {
 public:
  Solver(const MatrixView& data, Indices order, const Kernel& kernel, bool balanced,
         const Team& team)
      : layout_(data, order, KernelFunction(kernel, balanced)),
        rows_(data, order, layout_, team),
        has_float32_(std::ssize(order) >= float32_rows && rows_.suit_float32()) {
    if (const auto row = rows_.overflow()) refuse_overflow(order[*row]);
    if (kernel.type == KernelType::linear) centre_products_ = centre_products(data, order, layout_);
  }

  std::vector<double> estimate(Indices rows, Indices columns, std::span<const double> values,
                               const Team& team) override {
    std::vector<double> sums(rows.size());
    Lane lane(team);
    KernelProducts products(rows_, lane);
    if (has_float32_) {
      products.multiply<float>(rows, columns, values, sums);
    } else {
      products.multiply<double>(rows, columns, values, sums);
    }
    return sums;
  }

  [[nodiscard]] double intercept_shift(Index row) const override {
    return centre_products_.empty() ? 0 : -centre_products_[row];
  }

 protected:
  [[nodiscard]] double typical_value() const override {
    return typical_kernel_value(rows_.rounding());
  }
  [[nodiscard]] bool has_float32() const override { return has_float32_; }

  std::unique_ptr<smo::GradientStore<float>> float_store(const smo::Problem& problem,
                                                         const smo::Session& session) override {
    return std::make_unique<Store<float>>(problem, rows_, *session.team);
  }

  std::unique_ptr<smo::GradientStore<double>> double_store(const smo::Problem& problem,
                                                           const smo::Session& session) override {
    return std::make_unique<Store<double>>(problem, rows_, *session.team);
  }

 private:
  Layout layout_;
  Rows rows_;
  bool has_float32_;
  std::vector<double> centre_products_;
};

}  // namespace
}  // namespace cuda

std::shared_ptr<smo::Solver> smo::cuda_solver(const MatrixView& data, Indices order,
                                              const Kernel& kernel, bool balanced,
                                              const Team& team) {
  require_finite(data, team);
  return std::make_shared<cuda::Solver>(data, order, kernel, balanced, team);
}

}  // namespace pyoptim
