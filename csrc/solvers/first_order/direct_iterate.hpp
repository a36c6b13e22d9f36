// An iterate whose steps on single rows are compiled for each storage.
#pragma once

#include "linalg/typed_rows.hpp"
#include "solvers/first_order/iterates.hpp"

namespace pyoptim {

/// `Self` has `predict_on` and `step_on`, which take the rows first, in any form.
template <class Self>
class DirectIterate : public Iterate {
 public:
  void predict(Indices batch, double* out) const final {
    static_cast<const Self*>(this)->predict_on(*rows_, batch, out);
  }

  void step(Indices batch, const double* slopes, double size) final {
    static_cast<Self*>(this)->step_on(*rows_, batch, slopes, size);
  }

  void take(const Rows& rows, const Stretch& stretch) final {
    if (stretch.batch_size > 1) {
      Iterate::take(rows, stretch);
    } else {
      with_typed(rows, [&](const auto& typed) { take_singly(typed, stretch); });
    }
  }

 private:
  friend Self;
  explicit DirectIterate(const Rows& rows) : rows_(&rows) {}

  template <class View>
  [[gnu::flatten]] void take_singly(const TypedRows<View> rows, const Stretch stretch) {
    Self& self = *static_cast<Self*>(this);
    double slope = 0;
    stretch.take(
        rows, std::integral_constant<Index, 1>(), &slope,
        [&](Indices batch, double* out) { self.predict_on(rows, batch, out); },
        [&](Indices batch, const double* slopes, double size) {
          self.step_on(rows, batch, slopes, size);
        });
  }

  const Rows* rows_;
};

}  // namespace pyoptim
