// Linear models behind Model, and their file.
#include "base/errors.hpp"
#include "base/files.hpp"
#include "models/libsvm_file/lines.hpp"
#include "models/libsvm_file/writer.hpp"
#include "models/linear/prediction.hpp"
#include "models/trained/body.hpp"

namespace pyoptim::trained {
namespace {

constexpr Index file_version = 1;

class LinearBody final : public Model::Body {
 public:
  LinearBody(LinearModel model, std::vector<double> labels, bool logistic)
      : Body(std::ssize(model.weights) / std::ssize(model.intercepts), std::move(labels)),
        model_(std::move(model)),
        logistic_(logistic) {}

  [[nodiscard]] const LinearModel* linear() const override { return &model_; }

  void classify(const MatrixView& queries, std::span<Index> out,
                const Control& control) const override {
    linear_classes(queries, model_.weights, model_.intercepts, out, control);
  }

  void decision_values(const MatrixView& queries, std::span<double> out,
                       const Control& control) const override {
    linear_scores(queries, model_.weights, model_.intercepts, out, control);
  }

  void probabilities(const MatrixView& queries, std::span<double> out,
                     const Control& control) const override {
    require(logistic_, "Of the linear models, only logistic regression has probabilities.");
    linear_probabilities(queries, model_.weights, model_.intercepts, out, control);
  }

  void save(const std::filesystem::path& path) const override {
    libsvm_file::Writer out;
    out.line<Index>(linear_file_mark, {file_version});
    out.line<Index>("features", {features});
    out.line<Index>("classes", {std::ssize(labels)});
    out.line<Index>("logistic", {logistic_ ? 1 : 0});
    out.line("labels", labels);
    out.line("intercepts", model_.intercepts);
    for (auto first = model_.weights.begin(); first != model_.weights.end(); first += features) {
      out.line<double>("weights", {first, first + features});
    }
    replace_file(path, out.text);
  }

 private:
  LinearModel model_;
  bool logistic_;
};

libsvm_file::Line line_of(libsvm_file::Lines& lines, std::string_view keyword) {
  libsvm_file::Line line = lines.next();
  line.expect(!line.at_end() && line.word() == keyword, "expected ", keyword);
  return line;
}

template <class Allowed>
Index count_of(libsvm_file::Lines& lines, std::string_view keyword, const Allowed& allowed) {
  libsvm_file::Line line = line_of(lines, keyword);
  const Index count = line.numbers<Index>(1)[0];
  line.expect(allowed(count), keyword, " cannot be ", count);
  return count;
}

}  // namespace

Model linear_model(LinearModel model, std::vector<double> labels, bool logistic) {
  return Model(std::make_shared<LinearBody>(std::move(model), std::move(labels), logistic));
}

Model read_linear_model(std::string_view content) {
  libsvm_file::Lines lines(content);
  count_of(lines, linear_file_mark, [](Index version) { return version == file_version; });
  const Index features = count_of(lines, "features", [](Index n) { return n > 0; });
  const Index classes = count_of(lines, "classes", [](Index n) { return n == 0 || n >= 2; });
  const Index logistic = count_of(lines, "logistic", [](Index n) { return n == 0 || n == 1; });
  std::vector<double> labels;
  if (classes > 0) {
    libsvm_file::Line line = line_of(lines, "labels");
    labels = line.numbers<double>(classes);
    line.expect(std::ranges::adjacent_find(labels, std::greater_equal()) == labels.end(),
                "the labels must ascend");
  }
  LinearModel model;
  model.intercepts = line_of(lines, "intercepts").numbers<double>(linear::outputs_for(classes));
  for (std::size_t k = 0; k < model.intercepts.size(); ++k) {
    const std::vector<double> row = line_of(lines, "weights").numbers<double>(features);
    model.weights.insert(model.weights.end(), row.begin(), row.end());
  }
  const libsvm_file::Line extra = lines.next();
  extra.expect(extra.at_end(), "the file goes on after the last weights");
  return linear_model(std::move(model), std::move(labels), logistic == 1);
}

}  // namespace pyoptim::trained
