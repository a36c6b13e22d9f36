#include "models/svm/coupling.hpp"

#include <algorithm>
#include <numeric>

#include "models/svm/class_pairs.hpp"
#include "models/svm/sigmoid.hpp"

namespace pyoptim::svm {

void Coupling::couple(const double* decision_values, std::span<double> probabilities) {
  constexpr double least = 1e-7;
  const std::span<double> p = probabilities;
  const Index classes = std::ssize(p);
  const auto first_wins = [&](Index pair) {
    const Sigmoid sigmoid{model_->sigmoid_slopes[pair], model_->sigmoid_offsets[pair]};
    return std::clamp(sigmoid(decision_values[pair]), least, 1 - least);
  };
  if (classes == 2) {
    p[0] = first_wins(0);
    p[1] = 1 - p[0];
    return;
  }
  form_.assign(classes * classes, 0.0);
  const auto q = [&](Index i, Index j) -> double& { return form_[(i * classes) + j]; };
  for_each_pair(classes, [&](Index pair, Index i, Index j) {
    const double r = first_wins(pair);
    q(i, i) += (1 - r) * (1 - r);
    q(j, j) += r * r;
    q(i, j) = q(j, i) = -r * (1 - r);
  });
  const auto image = [&](Index i) { return std::inner_product(p.begin(), p.end(), &q(i, 0), 0.0); };

  // At the minimum every entry of Qp equals p'Qp. Each p_i in turn is set to make its own do so.
  std::ranges::fill(p, 1 / static_cast<double>(classes));
  for (Index sweep = 0; sweep < std::max<Index>(100, classes); ++sweep) {
    double level = 0;
    for (Index i = 0; i < classes; ++i) level += p[i] * image(i);
    double worst = 0;
    for (Index i = 0; i < classes; ++i) worst = std::max(worst, std::abs(image(i) - level));
    if (worst < 0.005 / static_cast<double>(classes)) break;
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
