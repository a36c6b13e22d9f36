#include "linalg/gram_matrix.hpp"
#include "objective/hessian/parts.hpp"

namespace pyoptim::hessian {
namespace {

/// out = scale * (the row's values for the variables in `part`, less their centres)
template <class T>
void write_row(const Rows& rows, Index row, const Variables& variables, Interval part, double scale,
               T* out) {
  const Index* slots = variables.slots.data();
  const double* centre = variables.centre.data();
  for (; part.size() > 0 && slots[part.end - 1] == rows.columns(); --part.end) {
    out[part.size() - 1] = static_cast<T>(scale);
  }
  if (part.size() == 0) return;
  if (variables.consecutive && !rows.sparse()) {
    rows.read_dense(row, slots[part.begin], part.size(), centre + part.begin, scale, out);
    return;
  }
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          const auto* end = view.indices + view.offsets[row + 1];
          const auto* at =
              std::lower_bound(view.indices + view.offsets[row], end, slots[part.begin]);
          for (Index a = part.begin; a < part.end; ++a) {
            while (at != end && *at < slots[a]) ++at;
            const double value = at != end && *at == slots[a] ? view.values[at - view.indices] : 0;
            *out++ = static_cast<T>((value - centre[a]) * scale);
          }
        } else {
          const auto* values = view.data + (row * view.row_stride);
          for (Index a = part.begin; a < part.end; ++a) {
            *out++ = static_cast<T>((values[slots[a]] - centre[a]) * scale);
          }
        }
      },
      rows.view());
}

/// One variable for each slot, and which of those each of the given variables shares its slot with.
struct SharedSlots {
  SharedSlots(const RowLosses& losses, const Variables& variables, bool wanted)
      : slots(losses, list(losses, variables, wanted)) {}

  std::vector<Index> places;
  Variables slots;

 private:
  std::vector<Index> list(const RowLosses& losses, const Variables& variables, bool wanted) {
    std::vector<Index> firsts;
    for (Index a = 0; wanted && a < variables.size(); ++a) {
      const Index first = variables.slots[a] * losses.shape().outputs;
      if (firsts.empty() || firsts.back() != first) firsts.push_back(first);
      places.push_back(std::ssize(firsts) - 1);
    }
    return firsts;
  }
};

/// Turns the picks' amounts into the scales of their rows, with none so small as to give
/// subnormals.
template <class T>
void take_roots(Point& amounts, const Picks& picks, double largest) {
  for (Index k = 0; k < std::ssize(amounts); ++k) {
    const double amount = amounts[k] * picks.factors[k] / largest;
    amounts[k] = sizeof(T) == 4 && amount < 1e-20 ? 0 : std::sqrt(amount);
  }
}

template <class T>
void read_probabilities(const RowLosses& losses, Index member, std::vector<T>& out) {
  for (Index output = 0, outputs = std::ssize(out); output < outputs; ++output) {
    const double probability = losses.curvatures()[(member * outputs) + output];
    out[output] = static_cast<T>(probability < 1e-12 ? 0 : probability);
  }
}

/// The sum over the picks of amounts[i] z z', where z is the row, times the probability of each
/// variable's output if `by_probability`.
template <class T>
Table dense_gram(const RowLosses& losses, const Variables& variables, const Picks& picks,
                 std::span<const double> amounts, bool by_probability) {
  Point scales = gather(amounts, picks.positions);
  const double largest = largest_magnitude(scales);
  if (largest == 0) return {variables.size(), variables.size()};
  take_roots<T>(scales, picks, largest);
  const Index outputs = losses.shape().outputs;
  const SharedSlots shared(losses, variables, by_probability);
  const Index ahead = losses.rows().mean_length() < 128 ? 8 : 1;
  const bool scattered = (by_probability || variables.consecutive) && variables.size() > 1 &&
                         losses.workload().entries > 1e4;
  const std::function<void(Interval, Interval, T*)> source = [&](Interval rows, Interval part,
                                                                 T* out) {
    std::vector<T> own(shared.slots.size());
    std::vector<T> probabilities(by_probability ? outputs : 0);
    for (Index k = rows.begin; k < rows.end; ++k, out += part.size()) {
      const Index i = picks.positions[k];
      if (k + ahead < std::ssize(scales) && scattered) {
        losses.rows().prefetch(losses.members()[picks.positions[k + ahead]]);
      }
      const Index row = losses.members()[i];
      if (!by_probability) {
        write_row(losses.rows(), row, variables, part, scales[k], out);
        continue;
      }
      write_row(losses.rows(), row, shared.slots, {0, shared.slots.size()}, scales[k], own.data());
      read_probabilities(losses, i, probabilities);
      for (Index a = part.begin; a < part.end; ++a) {
        out[a - part.begin] = own[shared.places[a]] * probabilities[variables.outputs[a]];
      }
    }
  };
  Table gram = gram_of_columns(std::ssize(scales), variables.size(), source, losses.team());
  for (double& entry : gram.values) entry *= largest;
  return gram;
}

template <class T>
Table dense_hessian(const RowLosses& losses, Indices indices, const Picks& picks) {
  const Variables variables(losses, indices);
  if (const Index output = variables.only_output(); output >= 0) {
    Point room;
    return dense_gram<T>(losses, variables, picks, curvatures_in(losses, output, room), false);
  }
  Table hessian = dense_gram<T>(losses, variables, picks, losses.terms().weights, true);
  for (double& entry : hessian.values) entry = -entry;
  // Each output's own block is made apart, since q - q^2 would cancel.
  for (Index output = 0; output < losses.shape().outputs; ++output) {
    std::vector<Index> places;
    for (Index a = 0; a < variables.size(); ++a) {
      if (variables.outputs[a] == output) places.push_back(a);
    }
    if (places.empty()) continue;
    const Table own = dense_hessian<T>(losses, gather(indices, places), picks);
    for (Index b = 0; b < own.columns; ++b) {
      for (Index a = 0; a < own.rows; ++a) hessian(places[a], places[b]) = own(a, b);
    }
  }
  return hessian;
}

}  // namespace

Table by_blocks(const RowLosses& losses, Indices variables, const Picks& picks, bool single) {
  return single ? dense_hessian<float>(losses, variables, picks)
                : dense_hessian<double>(losses, variables, picks);
}

}  // namespace pyoptim::hessian
