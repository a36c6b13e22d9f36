// All that the Lasso's solver asks of the data. Each answer is a sum over rows, so it can as well
// come from a summary of them, or from chunks that are held elsewhere.
#pragma once

#include <span>
#include <vector>

#include "linalg/columns.hpp"
#include "linalg/table.hpp"
#include "solvers/coordinate/term.hpp"

namespace pyoptim::lasso {

/// The columns under the rows' weights.
struct Profile {
  double weight = 0;
  bool intercept = false;
  /// About the means, with an intercept or without.
  std::vector<ColumnFrame> frames;

  [[nodiscard]] Index features() const { return std::ssize(frames); }
  /// A column as the model sees it: centred only if there is an intercept.
  [[nodiscard]] ColumnFrame seen(const ColumnFrame& frame) const {
    return intercept ? frame : frame.uncentred(weight);
  }
  /// Of column j as the model sees it.
  [[nodiscard]] double length(Index j) const {
    return std::sqrt(std::max(seen(frames[j]).squares, 0.0));
  }
};

/// One residual is `kept` times an earlier one, plus a vector of length `rest`.
struct Drift {
  double kept = 0;
  double rest = infinity;
};

/// Rough cycles, from the data alone, so that no choice depends on the number of threads.
struct Costs {
  /// Of the products that a working set still lacks.
  double products = 0;
  /// Of one sweep of `descend`. Infinite if that is not offered.
  double sweep = infinity;
  /// How many sweeps a solve is expected to take.
  double usual_sweeps = 0;
};

/// Below, X and y are as the model sees them, and every sum over rows is weighted.
class Design {
 public:
  explicit Design(Profile profile) : profile_(std::move(profile)) {}
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;
  virtual ~Design() = default;

  [[nodiscard]] const Profile& profile() const { return profile_; }

  /// Makes that target y, and returns its frame about its mean.
  virtual ColumnFrame select(Index target) = 0;

  /// Makes the residual r = X w - y, where w is x on the set and 0 elsewhere. Returns r'r.
  virtual double move_to(Indices set, std::span<const double> x) = 0;
  /// Writes those entries of X'r.
  virtual void slopes(Indices features, std::span<double> out) = 0;
  /// Entries of X'X, as `column_products` gives them.
  virtual Table products(Indices set, Index first, bool rough) = 0;

  // The rest only save time.

  /// From the residual at the last call to the present one.
  virtual Drift drift() { return {}; }
  /// Where the first `known` of the set have their products.
  [[nodiscard]] virtual Costs costs(Indices /*set*/, Index /*known*/) const { return {}; }
  /// How many columns to add to a working set of this size, for the cost of reading them all.
  [[nodiscard]] virtual Index cheap_growth(Index /*size*/) const { return profile_.features(); }
  /// Minimises over the set by column updates, from the last `move_to`.
  virtual coordinate::Effort descend(Indices /*set*/, std::span<const coordinate::Term> /*terms*/,
                                     std::span<double> /*x*/,
                                     const coordinate::Budget& /*budget*/) {
    return {};
  }
  /// Whether rough products are worth asking for.
  [[nodiscard]] virtual bool gains_by_roughness() const { return false; }

 private:
  Profile profile_;
};

/// Weights that are zero outside a set of columns.
struct SparseModel {
  std::vector<Index> columns;
  std::vector<double> weights;
  double intercept = 0;
};

}  // namespace pyoptim::lasso
