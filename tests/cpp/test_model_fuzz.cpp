// Damaged model files are refused by line, or give a model that can be used.
// PYOPTIM_FUZZ_SECONDS replaces the fixed number of cases with that much time.
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "base/files.hpp"
#include "harness.hpp"
#include "pyoptim/config.hpp"
#include "pyoptim/train.hpp"

namespace pyoptim::testing {
namespace {

constexpr Index rows = 9;
constexpr Index columns = 3;

std::vector<std::string> sound_files(const std::filesystem::path& path) {
  Random random(1);
  const std::vector<double> values = random_values(rows * columns, random, 0.8);
  const std::vector<double> y{5, -1, 2, 5, -1, 2, 5, -1, 2};
  const Dataset data{DenseView<double>{values.data(), rows, columns}, y};
  std::vector<std::string> files{
      "svm_type c_svc\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 0.5\nlabel 1 -1\n"
      "nr_sv 1 1\nSV\n1 0:1\n-1 0:3\n"};
  for (const Trained& trained :
       {train_svm(data, {.probability = true}), train_svm(data, {.kernel = KernelType::linear}),
        train_svm(data, {.type = SvmType::epsilon_svr, .kernel = KernelType::polynomial}),
        train_svm(data, {.type = SvmType::one_class, .kernel = KernelType::sigmoid}),
        train_least_squares(data), train_linear(data)}) {
    trained.model.save(path);
    files.push_back(read_file(path));
  }
  return files;
}

class Mutator {
 public:
  Mutator(std::vector<std::string> files, std::uint64_t seed)
      : files_(std::move(files)), random_(seed) {}

  std::string next() {
    std::string file = pick(files_);
    for (std::size_t left = 1 + below(3); left > 0 && !file.empty(); --left) damage(file);
    return file;
  }

 private:
  using Range = std::pair<std::size_t, std::size_t>;  // start and length

  std::size_t below(std::size_t count) {
    return static_cast<std::size_t>(random_.uniform() * static_cast<double>(count));
  }

  template <class List>
  const List::value_type& pick(const List& list) {
    return list[below(list.size())];
  }

  /// A random stretch between two of the separators.
  Range piece(const std::string& file, std::string_view separators) {
    const std::size_t start = file.find_last_of(separators, below(file.size())) + 1;
    return {start, std::min(file.find_first_of(separators, start), file.size()) - start};
  }

  void damage(std::string& file) {
    static constexpr std::array words{"",
                                      "0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "65536",
                                      "2147483647",
                                      "-2147483648",
                                      "4294967296",
                                      "9223372036854775807",
                                      "1e308",
                                      "-1e308",
                                      "5e-324",
                                      "1e999",
                                      "nan",
                                      "inf",
                                      "1,5",
                                      "SV",
                                      "nu_svc",
                                      "nu_svr",
                                      "precomputed"};
    const std::string_view separators = below(3) == 0 ? "\n" : " :\n";
    const auto [start, length] = piece(file, separators);
    const std::string& donor = pick(files_);
    const auto [from, count] = piece(donor, separators);
    switch (below(8)) {
      case 0:
        file[below(file.size())] = static_cast<char>(below(256));
        break;
      case 1:
        file.resize(start);
        break;
      case 2:
        file.erase(start, length + 1);
        break;
      case 3:
        file.insert(start, donor, from, count + 1);
        break;
      case 4:
        file.replace(start, length, donor, from, count);
        break;
      default:
        file.replace(start, length, pick(words));
    }
  }

  std::vector<std::string> files_;
  Random random_;
};

void use(const Model& model) {
  const std::array<double, 4> values{0.5, -1, 2, 0.25};
  const std::array<Index, 4> indices{0, model.features() - 1, 0, 0};
  const std::array<Index, 3> offsets{0, 1, 2};
  if (model.features() == 0 || model.features() > 100'000) return;
  for (const Index count : {1, 2}) {
    const CsrView<double, Index> queries{values.data(), indices.data(), offsets.data(), count,
                                         model.features()};
    std::vector<double> out(count * std::ssize(model.labels()));
    try {
      check(std::ssize(model.predict(queries)) == count);
      model.probabilities(queries, out);
    } catch (const std::invalid_argument&) {
      continue;  // it has no probabilities, or its kernel overflows
    }
  }
}

/// Whether the file was accepted.
bool try_file(const std::filesystem::path& path) {
  std::optional<Model> model;
  try {
    model = load_model(path);
  } catch (const std::invalid_argument& error) {
    check(std::string_view(error.what()).starts_with("Model file, line "), error.what());
    return false;
  }
  use(*model);
  return true;
}

void damaged_files() {
  using Clock = std::chrono::steady_clock;
  static std::uint64_t seed = 0;  // other cases for each instruction set
  const char* seconds = std::getenv("PYOPTIM_FUZZ_SECONDS");
  const std::chrono::duration<double> share(
      seconds == nullptr
          ? 0
          : std::strtod(seconds, nullptr) / static_cast<double>(instruction_sets().size()));
  const auto deadline = Clock::now() + share;
  // After a failure or a crash, this file holds the case.
  const auto path = std::filesystem::temp_directory_path() / text("pyoptim-fuzz-", getpid());
  Mutator mutator(sound_files(path), ++seed);
  Index cases = 0;
  Index accepted = 0;
  for (; cases < 3000 || Clock::now() < deadline; ++cases) {
    const std::string file = mutator.next();
    std::filesystem::remove(path);  // rewriting in place makes some file systems flush
    std::ofstream(path, std::ios::binary) << file;
    try {
      accepted += try_file(path) ? 1 : 0;
    } catch (const std::exception& error) {
      check(false, text(error.what(), " in:\n", file));
    }
  }
  std::filesystem::remove(path);
  std::cout << accepted << " of " << cases << " damaged files were still models\n";
  check(accepted > cases / 100 && accepted < cases / 2, "the damage is too heavy or too light");
}

}  // namespace

std::vector<Test> tests() { return {{"damaged files", damaged_files}}; }

}  // namespace pyoptim::testing
