#include "cuda/kernel/rows.hpp"

#include <cmath>
#include <limits>

#include "base/errors.hpp"

namespace pyoptim::cuda {
namespace {

// The host prepares so much at a time, which stays in its cache until it is sent.
constexpr Index piece_bytes = Index{1} << 19U;

/// What one thread needs to send dense rows.
struct Sender {
  Sender(const Layout& layout, const Team& team)
      : lane(team), prepared(layout, simd::routines<double>()) {}

  Lane lane;
  PreparedRows<double> prepared;
  PreparedRows<double>::Scratch scratch;
  std::vector<double> padded;
};

/// Brings a row's norm just under the top of half precision's range.
double half_precision_unit(double squared_norm) {
  const double norm = std::sqrt(squared_norm);
  return 0x1p-14 * std::max(power_of_two_scale({&norm, 1}), 0x1p-100);
}

}  // namespace

Rows::Rows(const MatrixView& data, Indices order, const Layout& layout, const Team& team)
    : layout_(&layout) {
  constexpr Index most = std::numeric_limits<std::uint32_t>::max();
  require(std::ssize(order) <= most, "X has ", order.size(), " rows; a GPU takes ", most, ".");
  Lane lane(team);
  sizes_.resize(order.size());
  rounding_.resize(order.size());
  view_.width = layout.width();
  view_.terms = terms_.reserve(std::ssize(order), lane);
  if (dense()) {
    copy_dense(data, order, team, lane);
  } else {
    copy_sparse(data, order, team, lane);
  }
  lane.wait();
}

void Rows::measure(const PreparedRows<double>& prepared, Interval rows) {
  for (Index i = 0; i < rows.size(); ++i) {
    sizes_[rows.begin + i] = prepared.size(i);
    rounding_[rows.begin + i] = {layout_->function().sensitivity(prepared.size(i)),
                                 prepared.fingerprint(i)};
  }
}

std::vector<RowTerms> Rows::terms(Interval rows) const {
  // Dense distances are summed from differences, even where the host would keep the rows sparse.
  const bool direct = dense() && shape().measure == simd::Measure::manhattan;
  std::vector<RowTerms> found;
  found.reserve(rows.size());
  for (const RowSize& size : std::span(sizes_).subspan(rows.begin, rows.size())) {
    found.push_back(direct ? RowTerms{0, 1}
                           : RowTerms{size.own_term, half_precision_unit(size.squared_norm)});
  }
  return found;
}

void Rows::copy_dense(const MatrixView& data, Indices order, const Team& team, Lane& lane) {
  const Index count = std::ssize(order);
  const Index stride = round_up(view_.width, slab_features<double>);
  mean_length_ = view_.width;
  view_.doubles = doubles_.reserve(count * stride, lane);
  view_.singles = singles_.reserve(count * round_up(view_.width, slab_features<float>), lane);
  lane.wait();
  std::vector<std::optional<Sender>> senders(team.size());
  const Index length = std::max<Index>(piece_bytes / (stride * Index{sizeof(double)}), 1);
  team.for_each(divide_up(count, length), static_cast<double>(4 * count * stride),
                [&](Index task, int worker) {
                  auto& slot = senders[worker];
                  Sender& sender = slot ? *slot : slot.emplace(*layout_, team);
                  const Interval rows{task * length, std::min(count, (task + 1) * length)};
                  sender.prepared.assign(data, slice(order, rows.begin, length), sender.scratch);
                  measure(sender.prepared, rows);
                  sender.padded.resize(rows.size() * stride);
                  for (Index i = 0; i < rows.size(); ++i) {
                    double* to = &sender.padded[i * stride];
                    if (layout_->sparse()) {
                      const simd::SparseRow<double>& row = sender.prepared.sparse(i);
                      std::fill_n(to, stride, 0.0);
                      for (const auto& [column, value] : std::span(row.begin, row.end))
                        to[column] = value;
                    } else {
                      std::copy_n(sender.prepared.dense(i), view_.width, to);
                    }
                  }
                  sender.lane.upload(doubles_.data() + (rows.begin * stride), sender.padded.data(),
                                     rows.size() * stride);
                  sender.lane.upload(terms_.data() + rows.begin, terms(rows).data(), rows.size());
                });
  for (auto& sender : senders) {
    if (sender) sender->lane.wait();
  }
  make_singles(lane, view_, count, shape().measure, singles_.data());
}

void Rows::copy_sparse(const MatrixView& data, Indices order, const Team& team, Lane& lane) {
  const Index count = std::ssize(order);
  PreparedRows<double> prepared(*layout_, simd::routines<double>());
  prepared.assign(data, order, team);
  measure(prepared, {0, count});
  terms_.assign(terms({0, count}), lane);
  std::vector<Index> offsets{0};
  for (const RowSize& size : sizes_) offsets.push_back(offsets.back() + size.terms);
  mean_length_ = offsets.back() / count;
  view_.offsets = offsets_.assign(offsets, lane);
  view_.entries = entries_.reserve(offsets.back(), lane);
  std::vector<SparseEntry> piece;
  for (Index i = 0; i < count; ++i) {
    const simd::SparseRow<double>& row = prepared.sparse(i);
    for (const auto* entry = row.begin; entry != row.end; ++entry) {
      const std::uint64_t first_key = entry < row.rare ? 0 : layout_->depth();
      piece.push_back({first_key + entry->column, entry->value});
    }
    if (piece.size() * sizeof(SparseEntry) < piece_bytes && i + 1 < count) continue;
    lane.upload(entries_.data() + (offsets[i + 1] - std::ssize(piece)), piece.data(),
                std::ssize(piece));
    piece.clear();
  }
}

std::optional<Index> Rows::overflow() const {
  const auto found = std::ranges::find_if_not(
      sizes_, [&](const RowSize& size) { return layout_->function().can_hold<double>(size); });
  return found == sizes_.end() ? std::nullopt : std::optional(found - sizes_.begin());
}

bool Rows::suit_float32() const {
  return suits_float32(rounding_) && std::ranges::all_of(sizes_, [&](const RowSize& size) {
           return layout_->function().can_hold<float>(size);
         });
}

}  // namespace pyoptim::cuda
