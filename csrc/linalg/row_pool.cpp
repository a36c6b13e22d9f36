#include "linalg/row_pool.hpp"

#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

using Storage = RowFormat::Storage;

template <class T>
void append_dense(std::vector<T>& values, const MatrixView& matrix, Index row) {
  const Index width = column_count(matrix);
  if (const T* ready = contiguous_row<T>(matrix, row)) {
    values.insert(values.end(), ready, ready + width);
    return;
  }
  RowReader reader(matrix);
  const double* read = reader.dense(row);
  values.insert(values.end(), read, read + width);
}

}  // namespace

RowFormat format_of(const MatrixView& matrix) {
  if (is_sparse(matrix)) return {Storage::sparse, column_count(matrix)};
  const bool single = std::holds_alternative<DenseView<float>>(matrix);
  return {single ? Storage::floats : Storage::doubles, column_count(matrix)};
}

RowPool::RowPool(MessageReader& reader)
    : format_(reader.get<RowFormat>()),
      size_(reader.get<Index>()),
      floats_(reader.get_all<float>()),
      doubles_(reader.get_all<double>()),
      columns_(reader.get_all<Index>()),
      offsets_(reader.get_all<Index>()) {}

void RowPool::write(Message& message) const {
  message.put(format_).put(size_).put(floats_).put(doubles_).put(columns_).put(offsets_);
}

void RowPool::append(const MatrixView& matrix, Index row) {
  ++size_;
  if (format_.storage == Storage::floats) {
    append_dense(floats_, matrix, row);
  } else if (format_.storage == Storage::doubles) {
    append_dense(doubles_, matrix, row);
  } else {
    RowReader reader(matrix);
    for (const auto& [column, value] : reader.nonzeros(row)) {
      columns_.push_back(column);
      doubles_.push_back(value);
    }
    offsets_.push_back(std::ssize(columns_));
  }
}

void RowPool::append_all(const MatrixView& matrix) {
  for (Index row = 0; row < row_count(matrix); ++row) append(matrix, row);
}

MatrixView RowPool::view() const {
  const auto [storage, width] = format_;
  if (storage == Storage::floats) return DenseView<float>{floats_.data(), size_, width};
  if (storage == Storage::doubles) return DenseView<double>{doubles_.data(), size_, width};
  return CsrView<double, Index>{doubles_.data(), columns_.data(), offsets_.data(), size_, width};
}

}  // namespace pyoptim
