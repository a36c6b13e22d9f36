// Whole files in and out. Failures throw std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pyoptim {

std::string read_file(const std::filesystem::path& path);

/// A reader sees the old content or the new, even after a crash.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace pyoptim
