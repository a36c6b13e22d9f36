#include "capi/options.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pyoptim::capi {
namespace {

constexpr double largest_exact_integer = 0x1p53;

void require_whole(std::string_view name, double value, double least, double most) {
  require(least <= value && value <= most && value == std::floor(value), name,
          " must be a whole number from ", static_cast<Index>(least), " to ",
          static_cast<Index>(most), "; got ", value, ".");
}

}  // namespace

const pyoptim_options& options_or_defaults(const pyoptim_options* options) {
  static const pyoptim_options defaults;
  return options == nullptr ? defaults : opened(options, "options");
}

template <class T>
const T* Settings::find(std::string_view name) {
  asked_.push_back(name);
  const auto found = options_->settings.find(name);
  if (found == options_->settings.end()) return nullptr;
  const T* value = std::get_if<T>(&found->second);
  require(value != nullptr, name, " must be ", std::is_same_v<T, double> ? "a number." : "a text.");
  return value;
}

const std::string* Settings::word(std::string_view name) { return find<std::string>(name); }

template <class T>
void Settings::read_whole(std::string_view name, T& target, double least, double most) {
  if (const auto* value = find<double>(name)) {
    require_whole(name, *value, least, most);
    target = static_cast<T>(*value);
  }
}

void Settings::read(std::string_view name, double& target) {
  if (const auto* value = find<double>(name)) target = *value;
}

void Settings::read(std::string_view name, std::optional<double>& target) {
  if (const auto* value = find<double>(name)) target = *value;
}

void Settings::read(std::string_view name, bool& target) { read_whole(name, target, 0, 1); }

void Settings::read(std::string_view name, int& target) {
  read_whole(name, target, 0, std::numeric_limits<int>::max());
}

void Settings::read(std::string_view name, Index& target) {
  read_whole(name, target, 1, largest_exact_integer);
}

void Settings::read(std::string_view name, std::uint64_t& target) {
  read_whole(name, target, 0, largest_exact_integer);
}

const Control& Settings::finish() const {
  for (const auto& [name, value] : options_->settings) {
    if (std::ranges::find(asked_, name) != asked_.end()) continue;
    std::string names;
    for (const std::string_view known : asked_) names.append(" ").append(known);
    refuse(reader_, " has no setting '", name.substr(0, 40), "'. It takes: threads max_time", names,
           ".");
  }
  return options_->control;
}

}  // namespace pyoptim::capi

using namespace pyoptim;
using namespace pyoptim::capi;

pyoptim_code pyoptim_options_new(pyoptim_options** options, pyoptim_error* error) {
  return guarded(error, [&] {
    *present(options, "options") = nullptr;
    *options = new pyoptim_options;  // NOLINT(bugprone-unhandled-exception-at-new): guarded
  });
}

pyoptim_code pyoptim_options_free(pyoptim_options* options) { return release(options); }

pyoptim_code pyoptim_set_number(pyoptim_options* options, const char* name, double value,
                                pyoptim_error* error) {
  return guarded(error, [&] {
    pyoptim_options& own = opened(options, "options");
    const std::string key = present(name, "name");
    require(!std::isnan(value), key, " cannot be NaN.");
    if (key == "threads") {
      require_whole(key, value, -4096, 4096);
      own.control.threads = static_cast<int>(value);
    } else if (key == "max_time") {
      require(value > 0, "max_time must be above 0; got ", value, ".");
      own.control.max_seconds = value;
    } else {
      own.settings[key] = value;
    }
  });
}

pyoptim_code pyoptim_set_text(pyoptim_options* options, const char* name, const char* value,
                              pyoptim_error* error) {
  return guarded(error, [&] {
    pyoptim_options& own = opened(options, "options");
    const std::string key = present(name, "name");
    require(key != "threads" && key != "max_time", key, " must be a number.");
    own.settings[key] = std::string(present(value, "value"));
  });
}

pyoptim_code pyoptim_set_progress(pyoptim_options* options, pyoptim_progress_function function,
                                  void* user_data, pyoptim_error* error) {
  return guarded(error, [&] {
    auto& callback = opened(options, "options").control.callback;
    callback = nullptr;
    if (function == nullptr) return;
    callback = [=](const Progress& round) {
      const pyoptim_progress shown{round.problem, round.iterations, round.objective,
                                   round.optimality};
      return function(&shown, user_data) != 0;
    };
  });
}

pyoptim_code pyoptim_set_cancel(pyoptim_options* options, pyoptim_cancel_function function,
                                void* user_data, pyoptim_error* error) {
  return guarded(error, [&] {
    auto& interrupt = opened(options, "options").control.interrupt;
    interrupt = nullptr;
    if (function == nullptr) return;
    interrupt = [=] {
      if (function(user_data) != 0) throw Cancelled();
    };
  });
}
