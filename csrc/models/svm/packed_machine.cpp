#include "models/svm/packed_machine.hpp"

namespace pyoptim::svm {

template <class T>
PackedMachine<T>::PackedMachine(const MatrixView& support_vectors, const SvmCoefficients& model,
                                const Readout& readout, const Layout& layout, const Team& team)
    : routines_(&simd::routines<T>()), lines_(readout.lines), rows_(layout, *routines_) {
  const Index count = std::ssize(model.support);
  rows_.assign(support_vectors, index_range(0, count), team);
  std::vector<Index> lanes;
  for (const Segment& group : readout.groups) {
    const Index begin = std::ssize(lanes);
    for (Index j = 0; j < round_up(group.size(), routines_->lanes); ++j) {
      lanes.push_back(std::min(group.begin + j, group.end - 1));
    }
    groups_.push_back({begin, std::ssize(lanes)});
  }
  stride_ = round_up(std::ssize(lanes), simd::padding) + routines_->lanes;
  std::fill_n(coefficients_.reserve(lines_ * stride_), lines_ * stride_, 0.0);
  for (Index line = 0; line < lines_; ++line) {
    for (Index g = 0; g < std::ssize(groups_); ++g) {
      std::copy_n(model.dual.data() + (line * count) + readout.groups[g].begin,
                  readout.groups[g].size(), &coefficients_[(line * stride_) + groups_[g].begin]);
    }
  }
  const Index chunk_length = tile_columns(layout);
  for (Index first = 0; first < std::ssize(lanes); first += chunk_length) {
    chunks_.emplace_back(layout, *routines_)
        .pack(rows_, slice(Indices(lanes), first, chunk_length), team);
  }
  const double readout_cycles =
      static_cast<double>(2 * lines_) / static_cast<double>(routines_->lanes);
  cycles_per_query_ = 100 + (static_cast<double>(stride_) *
                             (layout.cycles_per_value(routines_->lanes) + readout_cycles));
}

template <class T>
void PackedMachine<T>::add_sums(const PreparedRows<T>& queries, Indices ids, double* sums,
                                Buffer<T>& scratch, const Team& team) const {
  Index first = 0;
  for (const Panels<T>& chunk : chunks_) {
    team.poll();
    const Index end = first + chunk.padded_count();
    if (lines_ == 1) {
      chunk.add_sums(queries, ids, &coefficients_[first], sums, scratch);
      first = end;
      continue;
    }
    const Index stride = chunk.padded_count() + routines_->lanes;
    T* tile = scratch.reserve(std::ssize(ids) * stride);
    chunk.values(queries, ids, tile, stride);
    for (Index g = 0; g < std::ssize(groups_); ++g) {
      const Index begin = std::max(groups_[g].begin, first);
      const Index length = std::min(groups_[g].end, end) - begin;
      for (Index i = 0; length > 0 && i < std::ssize(ids); ++i) {
        routines_->add_dots(tile + (i * stride) + (begin - first), &coefficients_[begin], lines_,
                            stride_, length, sums + (((i * std::ssize(groups_)) + g) * lines_));
      }
    }
    first = end;
  }
}

template class PackedMachine<float>;
template class PackedMachine<double>;

}  // namespace pyoptim::svm
