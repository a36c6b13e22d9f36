#include "models/least_squares/shortener.hpp"

namespace pyoptim::least_squares {

Shortener::Shortener(const Design& design, const ColumnFactor& factor, const Team& team)
    : design_(&design) {
  const std::vector<Index>& order = factor.echelon.order;
  const Table& shares = factor.combinations;
  std::vector<Index> places;
  for (Index i = 0; i < shares.rows; ++i) {
    Index k = 0;
    while (k < shares.columns && shares(i, k) == 0) ++k;
    if (k == shares.columns) continue;
    places.push_back(i);
    columns_.push_back(order[i]);
  }
  tied_ = std::ssize(places);
  columns_.insert(columns_.end(), order.begin() + shares.rows, order.end());
  // Each tied weight plus its shares of the dependent weights must stay as it is.
  Table constraints(std::ssize(columns_), tied_);
  for (Index c = 0; c < tied_; ++c) {
    constraints(c, c) = 1;
    for (Index k = 0; k < shares.columns; ++k) {
      constraints(tied_ + k, c) =
          shares(places[c], k) * design.scales[columns_[c]] / design.scales[columns_[tied_ + k]];
    }
  }
  solver_ = ShortestSolver(constraints, team);
}

void Shortener::shorten(std::span<double> weights) const {
  const std::vector<double>& scales = design_->scales;
  std::vector<double> totals(tied_);
  for (Index c = 0; c < tied_; ++c) totals[c] = weights[columns_[c]] * scales[columns_[c]];
  const std::vector<double> shortest = solver_.solve(totals);
  for (Index c = 0; c < std::ssize(columns_); ++c) {
    weights[columns_[c]] = shortest[c] / scales[columns_[c]];
  }
}

}  // namespace pyoptim::least_squares
