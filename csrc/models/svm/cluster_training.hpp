// A kernel machine fitted to rows that other processes hold.
#pragma once

#include "base/cluster.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::svm {

/// As fit_svm(), but `data.features` is only counted. `sample` has a few rows from all over X, each
/// with a weight, in a storage that can hold any row.
SvmFit fit_on_cluster(Cluster& cluster, const MatrixView& sample, const SvmData& data,
                      const SvmWeights& weights, const SvmOptions& options, const Control& control);

}  // namespace pyoptim::svm
