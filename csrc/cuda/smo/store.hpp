// The gradient store whose residuals and kernel values are on the card.
#pragma once

#include <memory>
#include <vector>

#include "cuda/kernel/products.hpp"
#include "cuda/smo/stepper.hpp"
#include "cuda/smo/variables.hpp"
#include "solvers/smo/shrinking_store.hpp"
#include "solvers/smo/surveyor.hpp"

namespace pyoptim::cuda {

/// It caches no kernel values: the card makes them about as fast as it could read them.
template <class T>
class Store final : public smo::ShrinkingStore<T> {
 public:
  Store(const smo::Problem& problem, const Rows& rows, const Team& team);

  smo::Survey survey(Index wanted, Indices excluded) override;
  void load(smo::Block<T>& block) override;
  smo::PairStepper<T>& stepper() override { return stepper_; }
  smo::Verdict verify(double tolerance, double objective_error) override;
  [[nodiscard]] smo::Place place() const override { return smo::Place::device; }

 protected:
  void update_active(const smo::Steps& steps) override;
  void update_frozen(Indices ids, const smo::Steps& steps) override;
  void active_changed() override;
  void fetch_residuals() override;
  [[nodiscard]] bool reads_rows(Index /*count*/) const override { return false; }

 private:
  /// Some variables and their rows of the kernel, listed on the card.
  struct Listing {
    Array<Index> ids;
    Array<Index> rows;
    Index count = 0;

    [[nodiscard]] Indices span() const { return {ids.data(), static_cast<std::size_t>(count)}; }
  };

  Variable* on_card();
  void list(Indices ids, Listing& listing);
  void update(const Listing& listing, const smo::Steps& steps);
  void fetch(Indices ids, Indices listed);
  void choose(std::span<const Winner> winners, Index wanted, smo::Survey& survey);

  const Rows* rows_;
  Lane lane_;
  KernelProducts products_;
  Stepper<T> stepper_;
  smo::Surveyor surveyor_;
  Array<Variable> variables_;
  Array<Index> kernel_rows_;
  Array<Index> marks_;
  Index surveys_ = 0;
  Listing active_;
  Listing others_;
  Array<double> numbers_;
  Array<Winner> winners_;
  Buffer<double> residuals_;
  bool card_is_behind_ = true;
  bool host_is_behind_ = false;
};

}  // namespace pyoptim::cuda
