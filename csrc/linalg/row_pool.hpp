// A matrix that grows by copies of other matrices' rows, and can travel in a message.
#pragma once

#include <cstdint>
#include <vector>

#include "base/message.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

struct RowFormat {
  enum class Storage : std::uint8_t { floats, doubles, sparse };

  Storage storage = Storage::doubles;
  Index width = 0;
};

/// One that holds the matrix's rows exactly.
RowFormat format_of(const MatrixView& matrix);

class RowPool {
 public:
  explicit RowPool(const RowFormat& format) : format_(format) {}
  explicit RowPool(MessageReader& reader);

  void append(const MatrixView& matrix, Index row);
  void append_all(const MatrixView& matrix);
  void write(Message& message) const;

  [[nodiscard]] const RowFormat& format() const { return format_; }
  [[nodiscard]] Index size() const { return size_; }
  /// It lasts until rows are appended.
  [[nodiscard]] MatrixView view() const;

 private:
  RowFormat format_;
  Index size_ = 0;
  std::vector<float> floats_;
  std::vector<double> doubles_;
  std::vector<Index> columns_;
  std::vector<Index> offsets_{0};
};

}  // namespace pyoptim
