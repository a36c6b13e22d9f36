// LIBSVM's model files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "pyoptim/svm.hpp"

namespace pyoptim {

/// All of a model file but its support vectors.
struct LibsvmModel {
  Kernel kernel;
  SvmCoefficients coefficients;
  /// Each class's label, ascending. Empty unless it is a classifier.
  std::vector<std::int32_t> labels;
  /// What LIBSVM adds to a regression or one-class model for its own probabilities. It is carried
  /// from file to file, and not used here.
  std::vector<double> noise_estimates;
};

struct LoadedLibsvmModel : LibsvmModel {
  std::vector<double> values;
  std::vector<Index> indices;  ///< from 0
  std::vector<Index> offsets{0};
  /// The highest feature that the file names. The data may have had more.
  Index features = 0;

  /// For queries with that many columns, which must be at least `features`.
  [[nodiscard]] MatrixView support_vectors(Index columns) const;
};

/// Replaces the file in one step, or leaves it as it was. Every number keeps all its bits.
/// Failures of the file system throw std::filesystem::filesystem_error.
void save_libsvm_model(const std::filesystem::path& path, const LibsvmModel& model,
                       const MatrixView& support_vectors);

/// A malformed file is refused with the number of its line.
LoadedLibsvmModel load_libsvm_model(const std::filesystem::path& path);

}  // namespace pyoptim
