// The vectorised loops, as a table that is picked at run time.
// Files compiled for an instruction set include this, so it holds no inline function.
#pragma once

#include <cstdint>

namespace pyoptim::simd {

using Count = std::int64_t;

/// What two rows are reduced to: x.z, or -|x - z|_1.
enum class Measure : std::uint8_t { product, manhattan };

/// What turns that number m into a kernel value, given the rows' own terms h.
enum class Curve : std::uint8_t {
  identity,     ///< m
  exponential,  ///< 2^(m - h_x - h_z)
  power,        ///< (m + offset)^degree
  tanh,         ///< tanh(m + offset)
};

struct KernelShape {
  Measure measure = Measure::product;
  Curve curve = Curve::identity;
  int degree = 1;
  double offset = 0;
};

template <class T>
struct Entry {
  std::uint32_t column;
  T value;
};

/// Entries in common columns run from `begin` to `rare`, the others from there to `end`.
template <class T>
struct SparseRow {
  const Entry<T>* begin;
  const Entry<T>* rare;
  const Entry<T>* end;
};

/// Rows turned on their side, `width` to a panel, so that one vector holds one feature of several.
/// Feature k of row j is `data[(j / width * depth + k) * width + j % width]`.
template <class T>
struct PanelView {
  const T* data;
  const T* own_terms;
  Count count;  ///< a multiple of the width
  Count depth;
};

/// A writable row-major block.
template <class T>
struct Tile {
  T* data;
  Count rows;
  Count stride;
};

/// Vectors that start `stride` apart.
template <class T>
struct Factor {
  const T* data;
  Count stride;
};

/// x becomes (x * scale - shift) - drift. With no scales, it becomes x - shift.
struct ColumnMap {
  const double* shifts;
  const double* scales = nullptr;
  const double* drifts = nullptr;
  /// The values this many places further on are prefetched.
  Count ahead = 0;
};

/// Sums of x and of x^2.
struct Powers {
  double first;
  double second;
};

/// A variable that cannot move one way has this offset, which keeps it out of every search.
inline constexpr double barrier = 1e30;
/// Searches carry a variable's position in this many low bits of its score.
inline constexpr int position_bits = 12;
/// Arrays of a block are padded to a multiple of this, which every panel width divides.
inline constexpr Count padding = 64;

/// The arrays that SMO steps on. Raising variable t gains `residual[t] + up[t]` a unit, and
/// lowering it costs `residual[t] + down[t]`.
template <class T>
struct StepArrays {
  T* residual;
  const T* up;
  const T* down;
  const T* diagonal;
  Count count;
};

template <class T>
struct Partner {
  Count position;
  T widest_gap;  ///< over all variables, not only the one chosen
};

/// How many rows beyond its own `dot_rows` must be given, to prefetch.
inline constexpr Count rows_ahead = 16;

/// A model has `outputs` values for each column, and a batch has `padded` for each row.
struct OutputLayout {
  Count outputs;
  Count padded;
};

/// A sparse row as the caller stores it. One of the two arrays of columns is null.
template <class T>
struct StoredRow {
  const T* values;
  const std::int32_t* short_columns;
  const std::int64_t* long_columns;
  Count count;
};

struct ColumnScan {
  bool within_width;
  /// How many columns are not above the one before.
  Count falls;
};

/// Of 32 columns: a bit for each that is in use, and how many earlier ones are.
struct ColumnGroup {
  std::uint32_t present;
  std::int32_t before;
};

/// w becomes (factor * w, moved towards zero by gain * owed) / (1 + gain * stiffness).
struct Decay {
  double factor;
  double owed;
  double stiffness;
  double gain;
};

struct Magnitudes {
  double sum;
  double squares;
  double largest;
};

template <class T>
struct Routines {
  Count lanes;
  Count dense_width;
  Count sparse_width;

  /// The measure of each row with each packed row. A value does not depend on its place.
  void (*dense_measures)(Measure, const T* const* rows, const PanelView<T>&, const Tile<T>& out);
  /// The same over the common columns of sparse rows. The Manhattan
  /// measure comes as |x|_1 + |z|_1 - |x - z|_1, to which zeros add nothing.
  void (*sparse_measures)(Measure, const SparseRow<T>* rows, const PanelView<T>&,
                          const Tile<T>& out);
  /// Turns measures into kernel values in place.
  void (*apply_curve)(const KernelShape&, const T* row_terms, const PanelView<T>&, const Tile<T>&);
  /// sums[i] += sum over j of weights[j] * (the kernel value of measure i, j)
  void (*sum_curve)(const KernelShape&, const T* row_terms, const PanelView<T>&, const Tile<T>&,
                    const double* weights, double* sums);

  /// Fills one dense panel from `dense_width` rows.
  void (*pack_panel)(const T* const* rows, Count depth, T* panel);
  /// out[j][offset + i] = tile(i, j) for j < columns
  void (*scatter_columns)(const Tile<T>&, Count columns, T* const* out, Count offset);
  /// sums[i] += weights[r] * rows[r][i], for one r after another
  void (*add_rows)(const T* const* rows, const double* weights, Count row_count, Count length,
                   double* sums);
  /// sums[r] += x . (row r of the matrix)
  void (*add_dots)(const T* x, const double* matrix, Count rows, Count stride, Count length,
                   double* sums);
  /// out = factor * (the mapped row). The two must not overlap.
  void (*map_doubles)(const double* in, const ColumnMap&, double factor, Count length, T* out);
  void (*map_floats)(const float* in, const ColumnMap&, double factor, Count length, T* out);
  /// For the columns of a block with no gaps: the sums of factors[r] * x, then those of
  /// share * |x|, then those of x^2.
  void (*column_totals)(const double* block, const double* factors, Count rows, Count length,
                        double share, double* totals);

  /// (row - centre) . weights. The centre may be null.
  double (*dot_row)(const T* row, const double* centre, const double* weights, Count length);
  /// weights += amount * gains * (row - centre). The gains may be null, and the centre too.
  void (*add_row)(const T* row, const double* centre, const double* gains, double amount,
                  Count length, double* weights);
  /// The sum of gains * (row - centre)^2. The gains may be null, and the centre too.
  double (*row_norm)(const T* row, const double* centre, const double* gains, Count length);
  /// sums += row - centre, and squares += (row - centre)^2
  void (*add_moments)(const T* row, const double* centre, Count length, double* sums,
                      double* squares);

  /// out(j, i) += sign * the sum over p < depth of a_p[i] b_p[j], for i < length. The length is
  /// rounded up to whole vectors, for which `a` and `out` must have room.
  void (*add_outer_products)(const Factor<T>& a, const Factor<T>& b, Count depth, double sign,
                             Count length, const Tile<double>& out);
  /// out(j, i) += a[i] . b[j], for i < count. The depth is a multiple of `lanes`.
  void (*add_cross_dots)(const T* const* a, Count count, const T* const* b, Count depth,
                         const Tile<double>& out);

  /// (column - shift) . other
  double (*dot_column)(const T* column, double shift, const double* other, Count length);
  /// sums += amount * gains * (column - shift). Here and below, the gains may be null.
  void (*add_column)(const T* column, double shift, const double* gains, double amount,
                     Count length, double* sums);
  /// Of column - shift, weighted by the gains.
  Powers (*column_powers)(const T* column, double shift, const double* gains, Count length);
  /// out = scale * gains * (column - shift)
  void (*copy_doubles)(const double* column, double shift, const double* gains, double scale,
                       Count length, T* out);
  void (*copy_floats)(const float* column, double shift, const double* gains, double scale,
                      Count length, T* out);
  /// A plane rotation of two vectors, of which the first moves to a new place.
  void (*rotate_pair)(double cosine, double sine, const double* first, Count length,
                      double* new_first, double* second);

  /// out[r] = rows[r] . weights
  void (*dot_rows)(const T* const* rows, Count count, const double* weights, Count length,
                   double* out);
  /// out += X weights, and sums += X' slopes, for a model with several outputs
  void (*dense_outputs)(const double* const* rows, Count count, Count length, const OutputLayout&,
                        const double* weights, double* out);
  void (*add_dense_outputs)(const double* const* rows, Count count, Count length,
                            const OutputLayout&, const double* slopes, double* sums);
  /// The same for one sparse row. Its `out` is overwritten.
  void (*sparse_outputs)(const StoredRow<T>&, Count outputs, const double* weights, double* out);
  void (*add_sparse_outputs)(const StoredRow<T>&, Count outputs, const double* slopes,
                             double* sums);
  /// e^x, which levels off below -354, and log(1 + x), in place. The arrays must be padded.
  void (*exponentials)(double* values, Count count);
  void (*logarithms_of_one_plus)(double* values, Count count);

  bool (*all_finite)(const T* values, Count count);
  /// These two take any run of a sparse matrix's entries.
  ColumnScan (*scan_columns)(const StoredRow<T>&, Count width);
  void (*renumber_columns)(const StoredRow<T>&, const ColumnGroup* groups, std::int32_t* out);
  /// In place, with each weight's own gain unless those are null. Returns the results' magnitudes.
  Magnitudes (*decay_weights)(const Decay&, const double* gains, Count length, double* weights);

  /// residual -= step * (raised - lowered), then the variable that gains most by going up.
  /// Scores are told apart best near `level`.
  Count (*step_and_search)(const StepArrays<T>&, const T* raised, const T* lowered, T step,
                           T level);
  /// The variable to lower against one that gains `top`: the one whose gap^2 / curvature is
  /// largest, or with no kernel row, whose gap is.
  Partner<T> (*find_partner)(const StepArrays<T>&, T top, const T* kernel_row, T diagonal,
                             T least_curvature);
};

struct InstructionSet {
  const char* name;
  Routines<float> for_float;
  Routines<double> for_double;
};

/// The routines of the active instruction set.
template <class T>
const Routines<T>& routines();

}  // namespace pyoptim::simd
