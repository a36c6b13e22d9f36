// Readies rows that are in this process for the trainer, without their empty columns if those are
// many.
#include "linalg/present_columns.hpp"
#include "models/linear/shards.hpp"
#include "models/linear/trainer.hpp"

namespace pyoptim::linear {

std::vector<LinearFit> walk_path(const Rows& rows, const LinearData& data,
                                 const LinearOptions& options, std::span<const double> Cs,
                                 const LinearModel& start, const Venue& venue) {
  Extent extent{rows.columns(), data.classes, data.class_weights};
  if (!is_thinly_filled(rows.view())) {
    LocalShard shard(rows, data, *venue.team);
    return walk_path(shard, extent, options, Cs, start, venue);
  }
  check_path(extent, options, Cs, start);
  const PresentColumns present(rows, *venue.team);
  extent.columns = present.rows().columns();
  extent.names = present.columns();
  const Point factors = present.narrowed(options.penalty_factors);
  LinearOptions narrow = options;
  narrow.penalty_factors = factors;
  LocalShard shard(present.rows(), data, *venue.team);
  auto fits = walk_path(shard, extent, narrow, Cs,
                        {present.narrowed(start.weights), start.intercepts}, venue);
  for (LinearFit& fit : fits) fit.model.weights = present.widened(fit.model.weights);
  return fits;
}

}  // namespace pyoptim::linear
