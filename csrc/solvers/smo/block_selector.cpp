#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "solvers/smo/selector.hpp"

namespace pyoptim::smo {
namespace {

// Small at first, since early blocks move many variables that later ones move back.
constexpr Index first_capacity = 192;

Index starting_capacity(Index variables, BlockSizes sizes) {
  if (sizes == BlockSizes::remote) return 1024;
  if (sizes == BlockSizes::warm) return 128;
  return first_capacity * (variables <= 2 * first_capacity ? 2 : 1);
}

Index largest_capacity(Index variables, BlockSizes sizes) {
  if (sizes == BlockSizes::remote) return 3072;
  // The block's matrix then grows no faster than the data.
  return std::clamp<Index>(10 * std::lround(std::sqrt(variables)), 1024, 2048);
}

class BlockSelector final : public Selector {
 public:
  BlockSelector(const Geometry& geometry, Index variables, BlockSizes sizes)
      : geometry_(geometry),
        capacity_(starting_capacity(variables, sizes)),
        largest_(largest_capacity(variables, sizes)),
        entered_(variables) {}

  [[nodiscard]] Index capacity() const override { return capacity_; }
  [[nodiscard]] Index wanted() const override { return capacity_ - std::ssize(kept_); }
  [[nodiscard]] Indices kept() const override { return kept_; }

  std::vector<Index> select(const Survey& survey,
                            std::span<const Variable> /*variables*/) override {
    ++round_;
    const std::vector<Index>& fresh = survey.violators;
    for (const Index id : fresh) entered_[id] = round_;
    std::vector<Index> ids;
    std::ranges::set_union(fresh, kept_, std::back_inserter(ids));
    return ids;
  }

  void observe(Indices ids, std::span<const Variable> solved) override {
    kept_.clear();
    for (Index position = 0; position < std::ssize(ids); ++position) {
      if (geometry_.is_free(solved[position])) kept_.push_back(ids[position]);
    }
    const Index free = std::ssize(kept_);
    capacity_ = std::clamp(round_up(7 * free / 4, 64), capacity_, largest_);
    const Index most = capacity_ / 2;
    if (free <= most) return;
    // Those that have been in longest have least left to gain.
    std::ranges::nth_element(kept_, kept_.begin() + most, std::greater(), [&](Index id) {
      return std::pair(entered_[id], scramble(id + round_));
    });
    kept_.resize(most);
    std::ranges::sort(kept_);
  }

 private:
  Geometry geometry_;
  Index capacity_;
  Index largest_;
  Index round_ = 0;
  std::vector<Index> entered_;
  std::vector<Index> kept_;
};

}  // namespace

std::unique_ptr<Selector> block_selector(const Geometry& geometry, Index variables,
                                         BlockSizes sizes) {
  return std::make_unique<BlockSelector>(geometry, variables, sizes);
}

}  // namespace pyoptim::smo
