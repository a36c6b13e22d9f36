// The table of one instruction set. The build compiles this file once for each.
#include "simd/column_steps.hpp"
#include "simd/curves.hpp"
#include "simd/elementary.hpp"
#include "simd/measures.hpp"
#include "simd/pair_search.hpp"
#include "simd/products.hpp"
#include "simd/row_batches.hpp"
#include "simd/row_blocks.hpp"
#include "simd/row_steps.hpp"
#include "simd/row_sums.hpp"
#include "simd/scans.hpp"
#include "simd/transpose.hpp"

namespace pyoptim::simd {
namespace PYOPTIM_TARGET_NAMESPACE {

template <class T>
constexpr Routines<T> table{
    .lanes = lanes<T>,
    .dense_width = dense_vectors * lanes<T>,
    .sparse_width = sparse_vectors * lanes<T>,
    .dense_measures = dense_measures<T>,
    .sparse_measures = sparse_measures<T>,
    .apply_curve = apply_curve<T>,
    .sum_curve = sum_curve<T>,
    .pack_panel = pack_panel<T>,
    .scatter_columns = scatter_columns<T>,
    .add_rows = add_rows<T>,
    .add_dots = add_dots<T>,
    .map_doubles = map_row<double, T>,
    .map_floats = map_row<float, T>,
    .column_totals = column_totals,
    .dot_row = dot_row<T>,
    .add_row = add_row<T>,
    .row_norm = row_norm<T>,
    .add_moments = add_moments<T>,
    .add_outer_products = add_outer_products<T>,
    .add_cross_dots = add_cross_dots<T>,
    .dot_column = dot_column<T>,
    .add_column = add_column<T>,
    .column_powers = column_powers<T>,
    .copy_doubles = copy_column<double, T>,
    .copy_floats = copy_column<float, T>,
    .rotate_pair = rotate_pair,
    .dot_rows = dot_rows<T>,
    .dense_outputs = dense_outputs,
    .add_dense_outputs = add_dense_outputs,
    .sparse_outputs = sparse_outputs<T>,
    .add_sparse_outputs = add_sparse_outputs<T>,
    .exponentials = exponentials,
    .logarithms_of_one_plus = logarithms_of_one_plus,
    .all_finite = all_finite<T>,
    .scan_columns = scan_columns<T>,
    .renumber_columns = renumber_columns<T>,
    .decay_weights = decay_weights,
    .step_and_search = step_and_search<T>,
    .find_partner = find_partner<T>,
};

}  // namespace PYOPTIM_TARGET_NAMESPACE

extern const InstructionSet PYOPTIM_TARGET;
constinit const InstructionSet PYOPTIM_TARGET{
    PYOPTIM_TARGET_NAME,
    PYOPTIM_TARGET_NAMESPACE::table<float>,
    PYOPTIM_TARGET_NAMESPACE::table<double>,
};

}  // namespace pyoptim::simd
