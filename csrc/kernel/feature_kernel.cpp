#include "kernel/feature_kernel.hpp"

#include "kernel/panels.hpp"

namespace pyoptim {

template <class T>
class FeatureKernel<T>::Columns final : public KernelColumns<T> {
 public:
  Columns(const FeatureKernel& kernel, const Team& team)
      : kernel_(&kernel),
        alone_(team.alone()),
        panels_(*kernel.layout_, *kernel.routines_),
        packed_(kernel) {
    for (int worker = 0; worker < team.size(); ++worker) streamed_.emplace_back(kernel);
  }

  void assign(Indices columns, const Team& team) override {
    const auto [rows, ids] = prepare(columns, kernel_->keeps_columns_, packed_, team);
    panels_.pack(*rows, ids, team);
  }

  void values(Indices wanted, T* out, Index stride, int worker) override {
    const auto [rows, ids] = prepare(wanted, kernel_->keeps_rows_, streamed_[worker], alone_);
    panels_.values(*rows, ids, out, stride);
  }

  void add_sums(Indices wanted, const double* weights, double* sums, int worker) override {
    const auto [rows, ids] = prepare(wanted, kernel_->keeps_rows_, streamed_[worker], alone_);
    panels_.add_sums(*rows, ids, weights, sums, streamed_[worker].scratch);
  }

 private:
  struct Workspace {
    explicit Workspace(const FeatureKernel& kernel) : rows(*kernel.layout_, *kernel.routines_) {}

    PreparedRows<T> rows;
    std::vector<Index> ids;
    Buffer<T> scratch;
  };

  std::pair<const PreparedRows<T>*, Indices> prepare(Indices wanted, bool kept,
                                                     Workspace& workspace, const Team& team) const {
    if (kept) return {&kernel_->kept_, wanted};
    std::vector<Index>& ids = workspace.ids;
    ids.clear();
    for (const Index row : wanted) ids.push_back(kernel_->order_[row]);
    workspace.rows.assign(kernel_->data_, ids, team);
    std::iota(ids.begin(), ids.end(), 0);
    return {&workspace.rows, ids};
  }

  const FeatureKernel* kernel_;
  Team alone_;
  Panels<T> panels_;
  Workspace packed_;
  std::vector<Workspace> streamed_;
};

template <class T>
FeatureKernel<T>::FeatureKernel(const MatrixView& data, Indices order, const Layout& layout)
    : data_(data),
      order_(order),
      layout_(&layout),
      routines_(&simd::routines<T>()),
      kept_(layout, *routines_) {}

template <class T>
const PreparedRows<T>& FeatureKernel<T>::keep_rows(const Team& team) {
  kept_.assign(data_, order_, team);
  keeps_rows_ = keeps_columns_ = true;
  return kept_;
}

template <class T>
void FeatureKernel<T>::extend(const MatrixView& data, Indices order) {
  data_ = data;
  order_ = order;
  keeps_columns_ = false;
}

template <class T>
KernelCost FeatureKernel<T>::cost() const {
  return {.cycles_per_value = layout_->cycles_per_value(routines_->lanes),
          .rows = tile_rows,
          .columns = tile_columns(*layout_),
          .row_group = layout_->sparse() ? 1 : register_rows,
          .column_group = layout_->sparse() ? routines_->sparse_width : routines_->dense_width,
          .symmetric = true};
}

template <class T>
std::unique_ptr<KernelColumns<T>> FeatureKernel<T>::columns(const Team& team) const {
  return std::make_unique<Columns>(*this, team);
}

template class FeatureKernel<float>;
template class FeatureKernel<double>;

}  // namespace pyoptim
