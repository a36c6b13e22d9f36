// A tall, dense problem's means, spreads and Gram matrix, from one read of the data.
#pragma once

#include "models/least_squares/problem.hpp"

namespace pyoptim::least_squares {

/// Nothing if the problem is of another kind, or its numbers need more care.
std::optional<Problem> pose_in_one_pass(const MatrixView& matrix, const DenseView<double>& targets,
                                        const WeightedRows& rows,
                                        const LeastSquaresOptions& options, const Team& team);

}  // namespace pyoptim::least_squares
