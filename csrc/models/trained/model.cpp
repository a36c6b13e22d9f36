#include <algorithm>
#include <fstream>
#include <iomanip>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "models/linear/prediction.hpp"
#include "models/trained/body.hpp"

namespace pyoptim {
namespace {

void check_call(const Model::Body& body, const MatrixView& queries, std::span<double> out,
                Index width) {
  const Index columns = column_count(queries);
  require(columns == body.features || (columns > body.features && body.takes_wider()), "X has ",
          columns, " features, but the model has ", body.features, ".");
  require(std::ssize(out) == row_count(queries) * width, "The output has room for ", out.size(),
          " values, not ", row_count(queries) * width, ".");
}

}  // namespace

Index Model::features() const { return body_->features; }
std::span<const double> Model::labels() const { return body_->labels; }
Index Model::outputs() const { return linear::outputs_for(std::ssize(labels())); }
const LinearModel* Model::linear() const { return body_->linear(); }
const SvmCoefficients* Model::svm() const { return body_->svm(); }
void Model::save(const std::filesystem::path& path) const { body_->save(path); }

void Model::predict(const MatrixView& queries, std::span<double> out,
                    const Control& control) const {
  check_call(*body_, queries, out, 1);
  const std::span<const double> answers = body_->answers();
  if (answers.empty()) {
    body_->decision_values(queries, out, control);
    return;
  }
  trained::Scratch<Index, 1> classes(std::ssize(out));
  body_->classify(queries, classes.values(), control);
  std::ranges::transform(classes.values(), out.begin(), [&](Index own) { return answers[own]; });
}

std::vector<double> Model::predict(const MatrixView& queries) const {
  std::vector<double> out(row_count(queries));
  predict(queries, out);
  return out;
}

void Model::decision_values(const MatrixView& queries, std::span<double> out,
                            const Control& control) const {
  check_call(*body_, queries, out, outputs());
  body_->decision_values(queries, out, control);
}

void Model::probabilities(const MatrixView& queries, std::span<double> out,
                          const Control& control) const {
  require(!labels().empty(), "Only classifiers have probabilities.");
  check_call(*body_, queries, out, std::ssize(labels()));
  body_->probabilities(queries, out, control);
}

Model load_model(const std::filesystem::path& path, Index features) {
  require(features >= 0, "The number of features cannot be ", features, ".");
  std::string first_word;
  std::ifstream(path) >> std::setw(64) >> first_word;
  if (!first_word.ends_with(trained::linear_file_mark)) return trained::load_svm(path, features);
  Model model = trained::read_linear_model(read_file(path));
  require(features == 0 || features == model.features(), "The model has ", model.features(),
          " features, not ", features, ".");
  return model;
}

}  // namespace pyoptim
