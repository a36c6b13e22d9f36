#include "capi/boundary.hpp"

#include <algorithm>
#include <filesystem>
#include <new>
#include <string_view>

namespace pyoptim::capi {
namespace {

// Beyond any memory, yet so far below 2^63 that sizes in bytes cannot overflow.
constexpr Index most_entries = Index{1} << 46U;

void copy_text(std::string_view text, std::span<char> out) noexcept {
  out[text.copy(out.data(), out.size() - 1)] = '\0';
}

template <class T, class Column>
MatrixView sparse_view(const pyoptim_matrix& matrix) {
  const std::span offsets(present(matrix.offsets, "X.offsets"), matrix.rows + 1);
  require(offsets.front() >= 0 && std::ranges::is_sorted(offsets) && offsets.back() <= most_entries,
          "The sparse matrix is malformed: its offsets are out of order or out of range.");
  const auto* values = static_cast<const T*>(matrix.values);
  const auto* indices = static_cast<const Column*>(matrix.indices);
  if (offsets.back() > 0) {
    present(values, "X.values");
    present(indices, "X.indices");
  }
  return CsrView<T, Column>{values, indices, offsets.data(), matrix.rows, matrix.columns};
}

template <class T>
MatrixView dense_view(const pyoptim_matrix& matrix, Index row_stride, Index column_stride) {
  require(matrix.rows <= most_entries / matrix.columns, "X cannot have ", matrix.rows, " x ",
          matrix.columns, " entries.");
  const auto* values = static_cast<const T*>(matrix.values);
  if (matrix.rows > 0) present(values, "X.values");
  return DenseView<T>{values, matrix.rows, matrix.columns, row_stride, column_stride};
}

template <class T>
MatrixView typed_view(const pyoptim_matrix& matrix) {
  switch (matrix.layout) {
    case PYOPTIM_ROW_MAJOR:
      return dense_view<T>(matrix, matrix.columns, 1);
    case PYOPTIM_COLUMN_MAJOR:
      return dense_view<T>(matrix, 1, matrix.rows);
    case PYOPTIM_CSR_INT32:
      return sparse_view<T, std::int32_t>(matrix);
    case PYOPTIM_CSR_INT64:
      return sparse_view<T, std::int64_t>(matrix);
    default:
      refuse("X.layout cannot be ", matrix.layout, ".");
  }
}

}  // namespace

pyoptim_code explain(pyoptim_error* error) noexcept {
  const auto answer = [&](pyoptim_code code, const char* message) {
    if (error != nullptr) copy_text(message, error->message);
    return code;
  };
  try {
    throw;
  } catch (const Cancelled&) {
    return answer(PYOPTIM_CANCELLED, "The call was cancelled.");
  } catch (const std::invalid_argument& cause) {
    return answer(PYOPTIM_INVALID_ARGUMENT, cause.what());
  } catch (const std::filesystem::filesystem_error& cause) {
    return answer(PYOPTIM_FILE_ERROR, cause.what());
  } catch (const std::bad_alloc&) {
    return answer(PYOPTIM_OUT_OF_MEMORY, "There is not enough memory.");
  } catch (const std::length_error&) {
    return answer(PYOPTIM_OUT_OF_MEMORY, "There is not enough memory.");
  } catch (const std::exception& cause) {
    return answer(PYOPTIM_INTERNAL_ERROR, cause.what());
  } catch (...) {
    return answer(PYOPTIM_INTERNAL_ERROR, "An unknown exception was thrown.");
  }
}

MatrixView view_of(const pyoptim_matrix* matrix) {
  const pyoptim_matrix& given = *present(matrix, "X");
  require(0 <= given.rows && given.rows <= most_entries, "X cannot have ", given.rows, " rows.");
  require(0 < given.columns && given.columns <= most_entries, "X cannot have ", given.columns,
          " columns.");
  if (given.precision == PYOPTIM_FLOAT32) return typed_view<float>(given);
  require(given.precision == PYOPTIM_FLOAT64, "X.precision cannot be ", given.precision, ".");
  return typed_view<double>(given);
}

void report(const Summary& summary, pyoptim_summary& out) {
  static_assert(static_cast<int>(Status::diverged) == PYOPTIM_DIVERGED);
  out.status = static_cast<std::int32_t>(summary.status);
  out.iterations = summary.iterations;
  out.objective = summary.objective;
  out.optimality = summary.optimality;
  copy_text(summary.message, out.message);
}

}  // namespace pyoptim::capi

pyoptim_code pyoptim_check_abi(int32_t version, pyoptim_error* error) {
  return pyoptim::capi::guarded(error, [&] {
    pyoptim::require(version == PYOPTIM_ABI_VERSION, "The caller needs version ", version,
                     " of the ABI, but this library has version ", PYOPTIM_ABI_VERSION, ".");
  });
}
