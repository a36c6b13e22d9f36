#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "models/linear/prediction.hpp"
#include "models/linear/trainer.hpp"
#include "pyoptim/logistic_search.hpp"

namespace pyoptim {
namespace linear {
namespace {

/// A smaller matrix cannot keep several threads busy with one path.
constexpr Index entries_to_share_a_path = 500'000;

double weight_of(const LinearData& data, Index row) {
  return data.weights.empty() ? 1 : data.weights[row];
}

void check_search(const LinearData& data, const LinearOptions& options,
                  const LogisticSearch& search) {
  const Index rows = data.matrix.rows();
  require(options.loss.type == LossType::logistic && data.classes >= 2,
          "The search needs the logistic loss and at least two classes.");
  require(std::ssize(data.targets) == rows &&
              (data.weights.empty() || std::ssize(data.weights) == rows),
          "There must be a target, and a weight if there are any, for each of ", rows, " rows.");
  require(!search.splits.empty() && !search.Cs.empty() && !search.l1_ratios.empty(),
          "The search needs at least one split, one C and one l1_ratio.");
  for (const double C : search.Cs) require(C > 0, "Each C must be above 0; got ", C, ".");
  for (const auto& [training, test] : search.splits) {
    for (const Indices part : {training, test}) {
      double total = 0;
      for (const Index row : part) {
        require(row >= 0 && row < rows, "A split names row ", row, " of ", rows, ".");
        total += weight_of(data, row);
      }
      require(total > 0, "A split has no training rows or no test rows with weight.");
    }
  }
}

bool has_every_class(const LinearData& data, Indices rows) {
  Point totals(data.classes);
  for (const Index row : rows)
    totals[static_cast<Index>(data.targets[row])] += weight_of(data, row);
  return std::ranges::min(totals) > 0;
}

double row_score(LogisticSearch::Score kind, const Point& scores, Index label, Point& shares) {
  if (kind == LogisticSearch::Score::accuracy)
    return static_cast<double>(best_class(scores) == label);
  constexpr double edge = std::numeric_limits<double>::epsilon();
  to_probabilities(scores, shares.data());
  return std::log(std::clamp(shares[label], edge, 1 - edge));
}

/// The best of the scores, by C first and by ratio second among equals. NaN never wins.
Index best_of(const double* scores, Index ratios, Index count_of_C) {
  Index best = -1;
  for (Index step = 0; step < count_of_C; ++step) {
    for (Index place = step; place < ratios * count_of_C; place += count_of_C) {
      if (!std::isnan(scores[place]) && (best < 0 || scores[place] > scores[best])) best = place;
    }
  }
  require(best >= 0, "Every candidate's score is NaN. Are the test folds too small to score?");
  return best;
}

void add_share(Point& total, const Point& part, double share) {
  total.resize(part.size());
  add_scaled(share, part, total);
}

/// A place counts through one split's candidates, and a path is one split's for one ratio.
class Search {
 public:
  Search(const LinearData& data, const LinearOptions& options, const LogisticSearch& search,
         const Team& team)
      : data_(data),
        options_(options),
        search_(&search),
        rows_(data.matrix, team),
        splits_(std::ssize(search.splits)),
        ratios_(std::ssize(search.l1_ratios)),
        steps_(std::ssize(search.Cs)),
        places_(ratios_ * steps_),
        rising_(index_range(0, steps_)) {
    std::ranges::stable_sort(rising_, {}, [&](Index step) { return search.Cs[step]; });
    found_.candidates.resize(splits_ * places_);
    found_.scores.resize(splits_ * places_);
  }

  void walk_all(const Team& team, Monitor& monitor) {
    const Index paths = splits_ * ratios_;
    const Index entries = rows_.count() * rows_.mean_length();
    // Paths too few to go round the threads take them all, one path after another.
    Index apart = entries < entries_to_share_a_path ? paths : paths - (paths % team.size());
    if (!monitor.allows_side_by_side() || paths == 1) apart = 0;
    const double cycles = (1e5 + (50.0 * entries)) * static_cast<double>(steps_ * apart);
    team.for_each(apart, cycles, [&](Index path, int) { walk(path, team.alone(), monitor); });
    for (Index path = apart; path < paths; ++path) walk(path, team, monitor);
    if (const auto* scorer = std::get_if<LogisticSearch::Scorer>(&search_->score)) {
      for (Index k = 0; k < splits_ * places_; ++k) {
        found_.scores[k] = (*scorer)(found_.candidates[k].model, k / places_, C_at(k), ratio_at(k));
      }
    }
  }

  LogisticSearchFit finish(const Team& team, Monitor& monitor) && {
    const bool together = search_->refit || search_->within_one_error;
    const Index common = together ? choose() : 0;
    const double share = 1.0 / splits_;
    LinearFit& chosen = found_.chosen;
    for (Index first = 0; first < splits_ * places_; first += places_) {
      const Index k = first + (together ? common : best_of(&found_.scores[first], ratios_, steps_));
      add_share(chosen.model.weights, found_.candidates[k].model.weights, share);
      add_share(chosen.model.intercepts, found_.candidates[k].model.intercepts, share);
      merge_into(chosen.summary, found_.candidates[k].summary);
      found_.C = together ? C_at(k) : found_.C + (share * C_at(k));
      found_.l1_ratio = together ? ratio_at(k) : found_.l1_ratio + (share * ratio_at(k));
    }
    if (search_->refit) {
      options_.l1_ratio = found_.l1_ratio;
      const Venue venue{&team, &monitor, splits_ * places_};
      // A split that lacks a class has no real score for it to start from.
      const bool complete = std::ranges::all_of(search_->splits, [&](const auto& split) {
        return has_every_class(data_, split.training);
      });
      const LinearModel start = complete ? chosen.model : LinearModel();
      chosen = std::move(walk_path(rows_, data_, options_, {&found_.C, 1}, start, venue)[0]);
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] double C_at(Index place) const { return search_->Cs[place % steps_]; }
  [[nodiscard]] double ratio_at(Index place) const {
    return search_->l1_ratios[place / steps_ % ratios_];
  }

  void walk(Index path, const Team& team, Monitor& monitor) {
    const LogisticSearch::Split& split = search_->splits[path / ratios_];
    const Index first = path * steps_;
    Point weights(rows_.count());
    for (const Index row : split.training) weights[row] += weight_of(data_, row);
    LinearData data = data_;
    data.weights = weights;
    LinearOptions options = options_;
    options.l1_ratio = ratio_at(first);
    Point Cs;
    for (const Index step : rising_) Cs.push_back(C_at(step));
    auto fits = walk_path(rows_, data, options, Cs, {}, {&team, &monitor, first});
    for (Index k = 0; k < steps_; ++k) found_.candidates[first + rising_[k]] = std::move(fits[k]);
    if (const auto* kind = std::get_if<LogisticSearch::Score>(&search_->score))
      score_path(*kind, split.test, first, team);
  }

  /// One read of each test row serves the whole path.
  void score_path(LogisticSearch::Score kind, Indices test, Index first, const Team& team) {
    Point scores(outputs_for(data_.classes));
    Point shares(data_.classes);
    Point sums(steps_);
    double total = 0;
    for (Index k = 0; k < std::ssize(test); ++k) {
      if (k % 64 == 0) team.poll();
      const Index row = test[k];
      const double weight = weight_of(data_, row);
      if (weight == 0) continue;
      total += weight;
      for (Index step = 0; step < steps_; ++step) {
        const LinearModel& model = found_.candidates[first + step].model;
        for (Index out = 0; out < std::ssize(scores); ++out) {
          scores[out] =
              rows_.dot(row, &model.weights[out * rows_.columns()]) + model.intercepts[out];
        }
        sums[step] +=
            weight * row_score(kind, scores, static_cast<Index>(data_.targets[row]), shares);
      }
    }
    for (Index step = 0; step < steps_; ++step) found_.scores[first + step] = sums[step] / total;
  }

  [[nodiscard]] Index choose() const {
    Point totals(places_);
    for (Index k = 0; k < splits_ * places_; ++k) totals[k % places_] += found_.scores[k];
    const Index best = best_of(totals.data(), ratios_, steps_);
    if (!search_->within_one_error || splits_ == 1) return best;
    const double mean = totals[best] / splits_;
    double squares = 0;
    for (Index k = best; k < splits_ * places_; k += places_)
      squares += (found_.scores[k] - mean) * (found_.scores[k] - mean);
    const double least = mean - std::sqrt(squares / (splits_ - 1) / splits_);
    const Index first = best - (best % steps_);
    for (const Index step : rising_) {
      if (totals[first + step] / splits_ >= least) return first + step;
    }
    return best;
  }

  LinearData data_;
  LinearOptions options_;
  const LogisticSearch* search_;
  Rows rows_;
  Index splits_;
  Index ratios_;
  Index steps_;
  Index places_;
  /// From the strongest penalty, whose model is the simplest to find.
  std::vector<Index> rising_;
  LogisticSearchFit found_;
};

}  // namespace
}  // namespace linear

LogisticSearchFit search_logistic(const LinearData& data, const LinearOptions& options,
                                  const LogisticSearch& search, const Control& control) {
  linear::check_search(data, options, search);
  const Team team(control);
  Control timed = control;
  if (search.refit) timed.max_seconds *= 1 - refit_share;
  Monitor monitor(timed);
  linear::Search searcher(data, options, search, team);
  searcher.walk_all(team, monitor);
  timed.max_seconds = std::max(control.max_seconds,
                               monitor.elapsed_seconds() + (refit_share * control.max_seconds));
  return std::move(searcher).finish(team, monitor);
}

}  // namespace pyoptim
