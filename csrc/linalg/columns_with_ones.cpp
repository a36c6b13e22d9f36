#include "linalg/columns.hpp"

namespace pyoptim {
namespace {

class ColumnsWithOnes final : public Columns {
 public:
  ColumnsWithOnes(std::unique_ptr<Columns> given, const Team& team)
      : Columns(given->rows(), given->count() + 1, given->sparse()),
        given_(std::move(given)),
        ones_(rows(), 1.0),
        last_(columns_of(DenseView<double>{ones_.data(), rows(), 1}, team)) {}

  [[nodiscard]] Index stored(Index j) const override { return holder(j).stored(place(j)); }
  [[nodiscard]] double dot(Index j, double shift, const double* other) const override {
    return holder(j).dot(place(j), shift, other);
  }
  void add(Index j, double shift, const double* gains, double amount, double* sums) const override {
    holder(j).add(place(j), shift, gains, amount, sums);
  }
  void read(Index j, double shift, const double* gains, double scale, Interval rows,
            double* out) const override {
    holder(j).read(place(j), shift, gains, scale, rows, out);
  }
  void read(Index j, double shift, const double* gains, double scale, Interval rows,
            float* out) const override {
    holder(j).read(place(j), shift, gains, scale, rows, out);
  }
  void list(Index j, double shift, Interval rows, std::vector<Index>& places,
            std::vector<double>& values) const override {
    holder(j).list(place(j), shift, rows, places, values);
  }
  [[nodiscard]] ColumnFrame frame(Index j, const RowWeights& weights) const override {
    return holder(j).frame(place(j), weights);
  }

 private:
  [[nodiscard]] const Columns& holder(Index j) const {
    return j < given_->count() ? *given_ : *last_;
  }
  [[nodiscard]] Index place(Index j) const { return j < given_->count() ? j : 0; }

  std::unique_ptr<Columns> given_;
  std::vector<double> ones_;
  std::unique_ptr<Columns> last_;
};

}  // namespace

std::unique_ptr<Columns> with_ones(std::unique_ptr<Columns> columns, const Team& team) {
  return std::make_unique<ColumnsWithOnes>(std::move(columns), team);
}

}  // namespace pyoptim
