#include "models/svm/coupling.hpp"

#include <algorithm>
#include <numeric>

#include "models/svm/class_pairs.hpp"
#include "models/svm/sigmoid.hpp"

namespace pyoptim::svm {

Coupling::Coupling(const SvmCoefficients& model) : model_(&model), order_(precedence_of(model)) {
  if (model.sigmoid_slopes.empty()) return;
  for_each_pair(std::ssize(model.class_sizes), [&](Index pair, Index i, Index j) {
    const double offset = model.sigmoid_offsets[pair];
    const Index loser = offset > 0 ? i : j;
    if (model.sigmoid_slopes[pair] == 0 && std::abs(offset) == certain_offset &&
        model.class_sizes[loser] == 0 && order_.size() > 1) {
      std::erase(order_, loser);
    }
  });
}

void Coupling::couple(const double* decision_values, std::span<double> probabilities) {
  constexpr double least = 1e-7;
  const std::span<double> p = probabilities;
  const Index classes = std::ssize(p);
  const auto first_wins = [&](Index pair) {
    const Sigmoid sigmoid{model_->sigmoid_slopes[pair], model_->sigmoid_offsets[pair]};
    return std::clamp(sigmoid(decision_values[pair]), least, 1 - least);
  };
  const auto present = static_cast<double>(order_.size());
  std::ranges::fill(p, 0.0);
  for (const Index i : order_) p[i] = 1 / present;
  if (order_.size() <= 2) {
    for_each_pair(classes, [&](Index pair, Index i, Index j) {
      if (p[i] == 0 || p[j] == 0) return;
      p[i] = first_wins(pair);
      p[j] = 1 - p[i];
    });
    return;
  }
  form_.assign(classes * classes, 0.0);
  const auto q = [&](Index i, Index j) -> double& { return form_[(i * classes) + j]; };
  for_each_pair(classes, [&](Index pair, Index i, Index j) {
    if (p[i] == 0 || p[j] == 0) return;
    const double r = first_wins(pair);
    q(i, i) += (1 - r) * (1 - r);
    q(j, j) += r * r;
    q(i, j) = q(j, i) = -r * (1 - r);
  });
  const auto image = [&](Index i) { return std::inner_product(p.begin(), p.end(), &q(i, 0), 0.0); };

  // At the minimum every entry of Qp equals p'Qp. Each p_i in turn is set to make its own do so.
  for (Index sweep = 0; sweep < std::max<Index>(100, classes); ++sweep) {
    double level = 0;
    for (Index i = 0; i < classes; ++i) level += p[i] * image(i);
    double worst = 0;
    for (const Index i : order_) worst = std::max(worst, std::abs(image(i) - level));
    if (worst < 0.005 / present) break;
    for (const Index i : order_) {
      const double own = image(i);
      const double step = (level - own) / q(i, i);
      p[i] += step;
      for (double& probability : p) probability /= 1 + step;
      level = (level + (step * ((2 * own) + (step * q(i, i))))) / ((1 + step) * (1 + step));
    }
  }
}

}  // namespace pyoptim::svm
