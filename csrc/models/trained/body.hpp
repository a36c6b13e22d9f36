// What a family of models implements to stand behind Model.
#pragma once

#include <array>
#include <string_view>

#include "pyoptim/model.hpp"

namespace pyoptim {

/// Model has checked the width of the queries and the length of the output.
class Model::Body {
 public:
  Body(Index features, std::vector<double> labels)
      : features(features), labels(std::move(labels)) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  virtual ~Body() = default;

  [[nodiscard]] virtual const LinearModel* linear() const { return nullptr; }
  [[nodiscard]] virtual const SvmCoefficients* svm() const { return nullptr; }
  /// Whether queries may have more columns than `features`.
  [[nodiscard]] virtual bool takes_wider() const { return false; }

  /// What each class number stands for. Empty for regression.
  [[nodiscard]] virtual std::span<const double> answers() const { return labels; }
  virtual void classify(const MatrixView& queries, std::span<Index> out,
                        const Control& control) const = 0;
  virtual void decision_values(const MatrixView& queries, std::span<double> out,
                               const Control& control) const = 0;
  virtual void probabilities(const MatrixView& queries, std::span<double> out,
                             const Control& control) const = 0;
  virtual void save(const std::filesystem::path& path) const = 0;

  const Index features;
  const std::vector<double> labels;
};

namespace trained {

/// Uninitialised working memory that is on the stack while it is small.
template <class T, Index Room>
class Scratch {
 public:
  explicit Scratch(Index count) : spill_(count > Room ? count : 0), count_(count) {}

  std::span<T> values() { return count_ > Room ? spill_ : std::span(room_).first(count_); }

 private:
  std::array<T, Room> room_;
  std::vector<T> spill_;
  Index count_;
};

/// `logistic` says that the softmax of the scores gives probabilities.
Model linear_model(LinearModel model, std::vector<double> labels, bool logistic);

/// The first word of a linear model's file.
inline constexpr std::string_view linear_file_mark = "pyoptim_linear_model";
Model read_linear_model(std::string_view content);

Model load_svm(const std::filesystem::path& path, Index features);

}  // namespace trained
}  // namespace pyoptim
