#include "base/files.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

namespace pyoptim {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

void check(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(action, path, {errno, std::generic_category()});
}

}  // namespace

std::string read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  check(file != nullptr, "cannot open", path);
  std::string content;
  std::array<char, 16384> piece{};
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get())) {
    content.append(piece.data(), count);
  }
  check(std::ferror(file.get()) == 0, "cannot read", path);
  return content;
}

void replace_file(const fs::path& path, std::string_view content) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));  // through any link
  const fs::file_status before = fs::status(target);
  errno = fs::is_directory(before) ? EISDIR : EINVAL;
  check(!fs::exists(before) || fs::is_regular_file(before), "cannot replace", path);
  const fs::path draft =
      target.parent_path() / (".draft-" + std::to_string(std::random_device()()));
  const File file(std::fopen(draft.c_str(), "wbx"));
  check(file != nullptr, "cannot write", path);
  try {
    if (fs::exists(before)) fs::permissions(draft, before.permissions());
    check(std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
              std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0,
          "cannot write", path);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace pyoptim
