#include "cuda/smo/store.hpp"

#include "linalg/vectors.hpp"
#include "solvers/smo/violators.hpp"

namespace pyoptim::cuda {
namespace {

template <class T>
smo::Roundoff roundoff(const Rows& rows) {
  return {sizeof(T) == 4 ? float32_roundoff : unit_roundoff<double>,
          rows.dense() ? unit_roundoff<T> : unit_roundoff<double>};
}

}  // namespace

template <class T>
Store<T>::Store(const smo::Problem& problem, const Rows& rows, const Team& team)
    : smo::ShrinkingStore<T>(
          problem, {problem, [this](auto... lists) { products_.multiply<double>(lists...); },
                    rows.rounding(), roundoff<T>(rows)}),
      rows_(&rows),
      lane_(team),
      products_(rows, lane_),
      stepper_(lane_),
      surveyor_(problem.geometry) {
  const Index count = std::ssize(problem.rows);
  kernel_rows_.assign(problem.rows, lane_);
  lane_.zero(marks_.reserve(count, lane_), count);
  this->start();
}

template <class T>
Variable* Store<T>::on_card() {
  if (std::exchange(card_is_behind_, false)) variables_.assign(this->variables(), lane_);
  return variables_.data();
}

template <class T>
void Store<T>::list(Indices ids, Listing& listing) {
  listing.ids.assign(ids, lane_);
  listing.count = std::ssize(ids);
  gather_rows(lane_, kernel_rows_.data(), listing.span(),
              listing.rows.reserve(listing.count, lane_));
}

template <class T>
void Store<T>::active_changed() {
  list(this->active(), active_);
}

template <class T>
void Store<T>::update(const Listing& listing, const smo::Steps& steps) {
  const auto [sums, scale] = products_.multiply<T>(
      {rows_->view(), listing.rows.data(), listing.count}, steps.rows, steps.sizes);
  subtract(lane_, on_card(), listing.span(), sums, scale);
  host_is_behind_ = true;
}

template <class T>
void Store<T>::update_active(const smo::Steps& steps) {
  update(active_, steps);
  std::vector<double> values;
  values.reserve(steps.ids.size());
  for (const Index id : steps.ids) values.push_back(this->variables()[id].value);
  set_values(lane_, on_card(), {others_.ids.assign(steps.ids, lane_), values.size()},
             numbers_.assign(values, lane_));
}

template <class T>
void Store<T>::update_frozen(Indices ids, const smo::Steps& steps) {
  if (ids.empty()) return;
  list(ids, others_);
  update(others_, steps);
}

/// `listed` is the card's copy of the ids.
template <class T>
void Store<T>::fetch(Indices ids, Indices listed) {
  double* residuals = residuals_.reserve(std::ssize(ids));
  gather_residuals(lane_, on_card(), listed, numbers_.reserve(std::ssize(ids), lane_));
  lane_.download(residuals, numbers_.data(), std::ssize(ids));
  lane_.wait();
  for (std::size_t i = 0; i < ids.size(); ++i) this->residual(ids[i]) = residuals[i];
}

template <class T>
void Store<T>::fetch_residuals() {
  if (std::exchange(host_is_behind_, false)) fetch(this->active(), active_.span());
}

template <class T>
smo::Survey Store<T>::survey(Index wanted, Indices excluded) {
  // A rule that wants no violators reads all the residuals itself.
  if (wanted == 0 || active_.count <= survey_buckets) {
    fetch_residuals();
    return surveyor_.survey(this->variables(), this->active(), {wanted, excluded});
  }
  const smo::Geometry& geometry = this->problem().geometry;
  std::vector<Index> watched(excluded.begin(), excluded.end());
  append(watched, this->sample());
  const Indices listed(others_.ids.assign(watched, lane_), watched.size());
  set_marks(lane_, marks_.data(), listed.first(excluded.size()), ++surveys_);
  std::vector<Winner> winners(2 * survey_buckets * geometry.sides());
  find_winners(lane_,
               {geometry, on_card(), active_.ids.data(), active_.count, marks_.data(), surveys_},
               winners_.reserve(std::ssize(winners), lane_));
  lane_.download(winners.data(), winners_.data(), std::ssize(winners));
  fetch(watched, listed);
  smo::Survey survey{.extremes = {}, .violators = {}, .active = active_.count};
  for (const Index id : excluded) survey.extremes.include(geometry, this->variables()[id]);
  choose(winners, wanted, survey);
  return survey;
}

/// Takes the best of each list of winners into the survey.
template <class T>
void Store<T>::choose(std::span<const Winner> winners, Index wanted, smo::Survey& survey) {
  const Index lists = std::ssize(winners) / survey_buckets;
  std::vector<double> scores(survey_buckets);
  for (Index number = 0; number < lists; ++number) {
    const auto some = slice(winners, number * survey_buckets, survey_buckets);
    std::ranges::transform(some, scores.begin(), &Winner::score);
    std::vector<Index> buckets;
    smo::select_largest(scores, wanted / lists, buckets);
    for (const Index bucket : buckets) {
      const Index id = some[bucket].id;
      this->residual(id) = some[bucket].residual;
      survey.extremes.include(this->problem().geometry, this->variables()[id]);
      survey.violators.push_back(id);
    }
  }
  std::ranges::sort(survey.violators);
  survey.violators.erase(std::ranges::unique(survey.violators).begin(), survey.violators.end());
}

template <class T>
void Store<T>::load(smo::Block<T>& block) {
  block.variables = gather(this->variables(), block.ids);
  const std::vector<Index> rows = gather(this->problem().rows, block.ids);
  const Index* listed = others_.rows.assign(rows, lane_);
  products_.values({rows_->view(), listed, block.size()}, {rows, listed},
                   stepper_.room_for(block.size()));
}

template <class T>
smo::Verdict Store<T>::verify(double tolerance, double objective_error) {
  card_is_behind_ = true;
  return smo::ShrinkingStore<T>::verify(tolerance, objective_error);
}

template class Store<float>;
template class Store<double>;

}  // namespace pyoptim::cuda
