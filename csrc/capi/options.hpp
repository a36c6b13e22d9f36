// The options handle, and the reading of its named settings.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "capi/boundary.hpp"

struct pyoptim_options {
  static constexpr std::uint64_t own_mark = 0x8f3c'51d2'a97e'0b64;

  std::uint64_t mark = own_mark;
  pyoptim::Control control;
  std::map<std::string, std::variant<double, std::string>, std::less<>> settings;
};

namespace pyoptim::capi {

/// The defaults for NULL.
const pyoptim_options& options_or_defaults(const pyoptim_options* options);

template <class T>
using Choices = std::initializer_list<std::pair<std::string_view, T>>;

/// The choice of that name. `what` says what is being chosen.
template <class T>
T choose(std::string_view what, std::string_view name, Choices<T> choices) {
  std::string names;
  for (const auto& [own, choice] : choices) {
    if (own == name) return choice;
    names.append(" ").append(own);
  }
  refuse(what, " cannot be '", name.substr(0, 40), "'. It must be one of:", names, ".");
}

/// Each read() leaves its target alone if the caller did not give that setting.
class Settings {
 public:
  Settings(const pyoptim_options* options, std::string_view reader)
      : options_(&options_or_defaults(options)), reader_(reader) {}

  void read(std::string_view name, double& target);
  void read(std::string_view name, std::optional<double>& target);
  void read(std::string_view name, bool& target);
  void read(std::string_view name, int& target);
  void read(std::string_view name, Index& target);
  void read(std::string_view name, std::uint64_t& target);

  template <class T>
  void read(std::string_view name, T& target, Choices<T> choices) {
    if (const std::string* given = word(name)) target = choose(name, *given, choices);
  }

  /// Refuses a setting that was never asked for, so that none is silently ignored.
  [[nodiscard]] const Control& finish() const;

 private:
  template <class T>
  const T* find(std::string_view name);
  const std::string* word(std::string_view name);
  template <class T>
  void read_whole(std::string_view name, T& target, double least, double most);

  const pyoptim_options* options_;
  std::string_view reader_;
  std::vector<std::string_view> asked_;
};

}  // namespace pyoptim::capi
