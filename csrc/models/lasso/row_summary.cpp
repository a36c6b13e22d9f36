#include "models/lasso/row_summary.hpp"

#include "simd/routines.hpp"

namespace pyoptim::lasso {
namespace {

/// Whether the products are only the diagonal.
bool is_diagonal(const Table& products) { return products.columns < products.rows; }

/// products += weight * v v'
void add_square(Table& products, double weight, std::span<const double> v) {
  if (is_diagonal(products)) {
    for (Index i = 0; i < products.rows; ++i) products(i, 0) += weight * v[i] * v[i];
    return;
  }
  for (Index j = 0; j < products.columns; ++j) {
    for (Index i = 0; i < products.rows; ++i) products(i, j) += weight * (v[i] * v[j]);
  }
}

/// Writes P (w, -1) for the target in column `target` of P, and returns (w, -1)'P (w, -1).
double apply_products(const Table& products, Index target, Indices set, std::span<const double> x,
                      std::vector<double>& image) {
  std::vector<const double*> columns{products.column(target).data()};
  std::vector<double> amounts{-1};
  for (Index k = 0; k < std::ssize(set); ++k) {
    if (x[k] == 0) continue;
    columns.push_back(products.column(set[k]).data());
    amounts.push_back(x[k]);
  }
  image.assign(products.rows, 0);
  simd::routines<double>().add_rows(columns.data(), amounts.data(), std::ssize(columns),
                                    products.rows, image.data());
  double squares = -image[target];
  for (Index k = 0; k < std::ssize(set); ++k) squares += x[k] * image[set[k]];
  return std::max(squares, 0.0);
}

class SummaryDesign final : public Design {
 public:
  SummaryDesign(RowSummary summary, bool intercept) : Design(summary.profile(intercept)) {
    for (Index j = summary.features; j < summary.products.columns; ++j) {
      targets_.push_back(summary.frame(j));
    }
    products_ = std::move(summary.products);
    if (!intercept) add_square(products_, summary.weight, summary.means);
  }

  ColumnFrame select(Index target) override {
    target_ = profile().features() + target;
    return targets_[target];
  }

  double move_to(Indices set, std::span<const double> x) override {
    return apply_products(products_, target_, set, x, slopes_);
  }

  void slopes(Indices features, std::span<double> out) override {
    for (Index k = 0; k < std::ssize(features); ++k) out[k] = slopes_[features[k]];
  }

  Table products(Indices set, Index first, bool /*rough*/) override {
    Table part{std::ssize(set), std::ssize(set) - first};
    for (Index j = first; j < part.rows; ++j) {
      for (Index i = 0; i <= j; ++i) part(i, j - first) = products_(set[i], set[j]);
    }
    return part;
  }

 private:
  Table products_;
  std::vector<ColumnFrame> targets_;
  Index target_ = 0;
  std::vector<double> slopes_;
};

}  // namespace

ColumnFrame RowSummary::frame(Index j) const {
  return {means[j], 0, products(j, is_diagonal(products) ? 0 : j)};
}

Profile RowSummary::profile(bool intercept) const {
  Profile found{weight, intercept, {}};
  for (Index j = 0; j < features; ++j) found.frames.push_back(frame(j));
  return found;
}

void RowSummary::merge(const RowSummary& other) {
  if (weight == 0) {
    *this = other;
    return;
  }
  if (other.weight == 0) return;
  const double share = other.weight / (weight + other.weight);
  std::vector<double> apart(means.size());
  for (Index j = 0; j < std::ssize(means); ++j) {
    apart[j] = other.means[j] - means[j];
    means[j] += share * apart[j];
  }
  std::ranges::transform(products.values, other.products.values, products.values.begin(),
                         std::plus());
  add_square(products, weight * share, apart);
  weight += other.weight;
}

double RowSummary::error_of(const SparseModel& model) const {
  std::vector<double> image;
  const double squares = apply_products(products, features, model.columns, model.weights, image);
  double bias = model.intercept - means[features];
  for (Index k = 0; k < std::ssize(model.columns); ++k) {
    bias += model.weights[k] * means[model.columns[k]];
  }
  return (squares / weight) + (bias * bias);
}

std::unique_ptr<Design> design_of(RowSummary summary, bool intercept) {
  return std::make_unique<SummaryDesign>(std::move(summary), intercept);
}

}  // namespace pyoptim::lasso
