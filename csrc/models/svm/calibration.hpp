// Probabilities for one pair of classes, from decision values on held-out rows.
#pragma once

#include "models/svm/formulations.hpp"
#include "models/svm/sigmoid.hpp"

namespace pyoptim::svm {

/// Equal for equal rows. Rows without columns, those of a kernel callback, all differ.
std::vector<std::uint64_t> hash_rows(const MatrixView& data, Indices order, const Team& team);

/// Each fold starts from `full` less its held-out rows. Folds are drawn from the hashes of the
/// kernel's rows, so the order of rows is of no account. A fold that does not converge
/// passes its status on to `full`.
Sigmoid calibrate(SvmType type, const SvmPenalty& penalty, const Sample& sample,
                  std::span<const std::uint64_t> row_hashes, Machine& full, smo::Solver& solver,
                  const smo::Session& session);

}  // namespace pyoptim::svm
