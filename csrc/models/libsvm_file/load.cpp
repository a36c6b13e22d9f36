// Nothing is allocated on the word of a count: arrays grow only as their content is read.
#include <map>
#include <optional>

#include "base/files.hpp"
#include "models/libsvm_file/format.hpp"
#include "models/libsvm_file/lines.hpp"
#include "models/svm/class_pairs.hpp"

namespace pyoptim {
namespace libsvm_file {
namespace {

/// The lines before "SV", by keyword.
class Header {
 public:
  explicit Header(Lines& lines) : end_(lines.next()) {
    constexpr std::array keywords{
        "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class",          "total_sv",
        "rho",      "label",       "probA",  "probB", "nr_sv", "prob_density_marks"};
    for (;; end_ = lines.next()) {
      end_.expect(!end_.at_end(), "the file ends before its support vectors");
      const std::string_view keyword = end_.word();
      if (keyword == "SV") return;
      end_.expect(std::ranges::count(keywords, keyword) == 1, Line::quoted(keyword),
                  " is not a keyword of a LIBSVM model");
      end_.expect(lines_.emplace(keyword, end_).second, keyword, " comes twice");
    }
  }

  [[nodiscard]] bool has(std::string_view keyword) const { return lines_.contains(keyword); }

  [[nodiscard]] Line line(std::string_view keyword) const {
    end_.expect(has(keyword), "the header has no ", keyword);
    return lines_.at(keyword);
  }

  template <class Number>
  [[nodiscard]] Number number(std::string_view keyword, Number least,
                              Number most = std::numeric_limits<Number>::max()) const {
    const Number value = line(keyword).numbers<Number>(1)[0];
    line(keyword).expect(least <= value && value <= most, keyword, " cannot be ", value);
    return value;
  }

  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view keyword,
                            std::span<const std::string_view> names) const {
    const std::string_view name = line(keyword).word();
    const auto found = std::ranges::find(names, name);
    line(keyword).expect(found != names.end(), Line::quoted(name), " is no ", keyword);
    return static_cast<Enum>(found - names.begin());
  }

 private:
  std::map<std::string_view, Line> lines_;
  Line end_;
};

Kernel read_kernel(const Header& header) {
  Kernel kernel{header.choice<KernelType>("kernel_type", kernel_names), 0};
  if (reads_degree(kernel.type)) kernel.degree = header.number("degree", 0);
  if (reads_gamma(kernel.type)) kernel.gamma = header.number("gamma", 0.0);
  if (reads_coef0(kernel.type)) kernel.coef0 = header.number("coef0", -infinity);
  return kernel;
}

void read_classes(const Header& header, Index total, LibsvmModel& model) {
  SvmCoefficients& machine = model.coefficients;
  const bool classifier = svm::is_classifier(machine.type);
  const auto classes = header.number<Index>("nr_class", 2, classifier ? max_classes : 2);
  const Index pairs = svm::pair_count(classes);
  machine.intercepts = header.line("rho").numbers<double>(pairs);
  for (double& value : machine.intercepts) value = -value;
  if (!classifier) {
    machine.class_sizes = {total};
    const std::string_view keyword = noise_keyword(machine.type);
    const Index count = machine.type == SvmType::one_class ? 10 : 1;
    if (header.has(keyword)) model.noise_estimates = header.line(keyword).numbers<double>(count);
    return;
  }
  model.labels = header.line("label").numbers<std::int32_t>(classes);
  const auto sizes = header.line("nr_sv").numbers<std::int32_t>(classes);
  machine.class_sizes.assign(sizes.begin(), sizes.end());
  header.line("nr_sv").expect(
      std::ranges::min(sizes) >= 0 && std::reduce(sizes.begin(), sizes.end(), Index{0}) == total,
      "the counts do not add up to total_sv");
  if (header.has("probA") || header.has("probB")) {
    machine.sigmoid_slopes = header.line("probA").numbers<double>(pairs);
    machine.sigmoid_offsets = header.line("probB").numbers<double>(pairs);
  }
}

/// Reads the rest of a support vector's line, and returns its row of the training data if known.
std::optional<Index> read_features(Line& line, LoadedLibsvmModel& model) {
  if (model.kernel.type == KernelType::precomputed) {
    const std::string_view word = line.word();
    line.expect(word.starts_with("0:") && line.at_end(), "expected 0: and a row number");
    const auto row = line.parse<std::int32_t>(word.substr(2));
    line.expect(row >= 1, "rows are numbered from 1");
    model.features = std::max<Index>(model.features, row);
    return row - 1;
  }
  for (Index previous = 0; !line.at_end();) {
    const std::string_view word = line.word();
    const std::size_t colon = word.find(':');
    if (colon == std::string_view::npos)
      line.expect(false, Line::quoted(word), " is not index:value");
    const Index feature = line.parse<std::int32_t>(word.substr(0, colon));
    line.expect(feature > previous, "features must be numbered from 1 and ascend, but ", feature,
                " comes after ", previous);
    model.indices.push_back(feature - 1);
    model.values.push_back(line.parse<double>(word.substr(colon + 1)));
    model.features = std::max(model.features, feature);
    previous = feature;
  }
  return std::nullopt;
}

void read_support(Lines& lines, Index total, LoadedLibsvmModel& model) {
  SvmCoefficients& machine = model.coefficients;
  std::vector<std::vector<double>> dual(svm::dual_row_count(std::ssize(machine.class_sizes)));
  for (Index j = 0; j < total; ++j) {
    Line line = lines.next();
    line.expect(!line.at_end(), "the file ends after ", j, " of ", total, " support vectors");
    for (std::vector<double>& row : dual) row.push_back(line.parse<double>(line.word()));
    machine.support.push_back(read_features(line, model).value_or(j));
    model.offsets.push_back(std::ssize(model.values));
  }
  const Line extra = lines.next();
  extra.expect(extra.at_end(), "there are more than the ", total, " support vectors of total_sv");
  for (const auto& row : dual) machine.dual.insert(machine.dual.end(), row.begin(), row.end());
}

/// Classes are put in the order of their labels. The file's order lives on as their precedence.
LoadedLibsvmModel sorted_by_label(const LoadedLibsvmModel& model) {
  std::vector<Index> order = index_range(0, std::ssize(model.labels));
  std::ranges::sort(order, {}, [&](Index own) { return model.labels[own]; });
  auto [machine, old_places] = reorder_classes(model.coefficients, order);
  machine.precedence.resize(order.size());
  for (Index own = 0; own < std::ssize(order); ++own) machine.precedence[order[own]] = own;
  LoadedLibsvmModel sorted{
      {model.kernel, std::move(machine), model.labels, {}}, {}, {}, {0}, model.features};
  std::ranges::sort(sorted.labels);
  for (const Index from : old_places) {
    for (Index entry = model.offsets[from]; entry < model.offsets[from + 1]; ++entry) {
      sorted.indices.push_back(model.indices[entry]);
      sorted.values.push_back(model.values[entry]);
    }
    sorted.offsets.push_back(std::ssize(sorted.values));
  }
  return sorted;
}

}  // namespace
}  // namespace libsvm_file

MatrixView LoadedLibsvmModel::support_vectors(Index columns) const {
  require(columns >= features, "The model uses ", features, " features, more than ", columns, ".");
  return CsrView<double, Index>{values.data(), indices.data(), offsets.data(),
                                std::ssize(offsets) - 1, columns};
}

LoadedLibsvmModel load_libsvm_model(const std::filesystem::path& path) {
  const std::string content = read_file(path);
  libsvm_file::Lines lines(content);
  const libsvm_file::Header header(lines);
  LoadedLibsvmModel model;
  model.coefficients.type = header.choice<SvmType>("svm_type", libsvm_file::type_names);
  model.kernel = libsvm_file::read_kernel(header);
  const auto total = header.number<Index>("total_sv", 0);
  libsvm_file::read_classes(header, total, model);
  libsvm_file::read_support(lines, total, model);
  if (model.labels.empty()) return model;
  model = libsvm_file::sorted_by_label(model);
  header.line("label").expect(std::ranges::adjacent_find(model.labels) == model.labels.end(),
                              "a label comes twice");
  return model;
}

}  // namespace pyoptim
