// Designs on rows that other processes hold.
#pragma once

#include <functional>

#include "models/lasso/passes.hpp"
#include "models/lasso/sample.hpp"

namespace pyoptim::lasso {

/// Up to this many columns, with the targets, one pass is all that any fit takes.
inline constexpr Index widest_remote_summary = 2048;

/// The way to the rows, which the caller provides.
struct Passes {
  /// Returns the merged answers of all chunks. Weighting 0 is that of all rows, and 1 + 2k and
  /// 2 + 2k are those of fold k's training and test rows.
  std::function<std::string(const Message& question, Indices weightings)> ask;
  Index folds = 0;
  /// Whether each fold's training rows are the test rows of the others.
  bool partition = false;
};

class RemoteSample final : public Folds {
 public:
  /// It reads no value of `outline.matrix`.
  RemoteSample(Passes passes, const LassoData& outline, const LassoOptions& options);

  [[nodiscard]] Index count() const override { return passes_.folds; }
  [[nodiscard]] Fold fold(Index number, const Team& team) const override;
  [[nodiscard]] std::unique_ptr<Design> whole(const Team& team) const override;

  /// If not, its designs make passes, and must be used one at a time on the calling thread.
  [[nodiscard]] bool is_summarised() const { return !summaries_.empty(); }

 private:
  [[nodiscard]] std::unique_ptr<Design> design(Index weighting) const;

  Passes passes_;
  const LassoOptions* options_;
  Index features_;
  std::vector<RowSummary> summaries_;  // by weighting
};

}  // namespace pyoptim::lasso
