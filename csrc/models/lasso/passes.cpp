#include "models/lasso/passes.hpp"

#include "linalg/row_reader.hpp"
#include "linalg/vectors.hpp"
#include "models/lasso/column_design.hpp"

namespace pyoptim::lasso {
namespace {

Message write_answers(Question question, std::span<const RowSummary> answers) {
  Message message;
  message.put(question);
  for (const auto& [features, weight, means, products] : answers) {
    message.put(features).put(weight).put(means);
    message.put(products.rows).put(products.columns).put(products.values);
  }
  return message;
}

RowSummary frames_summary(ColumnDesign& design, Index targets) {
  const Profile& profile = design.profile();
  std::vector<ColumnFrame> frames = profile.frames;
  for (Index target = 0; target < targets; ++target) frames.push_back(design.select(target));
  RowSummary summary{profile.features(), profile.weight, {}, {std::ssize(frames), 1}};
  for (Index j = 0; j < std::ssize(frames); ++j) {
    summary.means.push_back(frames[j].mean());
    summary.products(j, 0) = frames[j].squares;
  }
  return summary;
}

/// The chunk's design is centred on its own means. Their distance from the centre adds a term of
/// rank one.
RowSummary sums(Question question, MessageReader asked, ColumnDesign& design) {
  const Profile& profile = design.profile();
  const auto set = asked.get_all<Index>();
  auto apart = asked.get_all<double>();
  for (Index j = 0; j < profile.features(); ++j) {
    apart[j] = (profile.frames[j].shift - apart[j]) + profile.frames[j].rest;
  }
  if (question == Question::products) {
    const auto first = asked.get<Index>();
    Table products = design.products(set, first, false);
    for (Index j = first; j < std::ssize(set); ++j) {
      const double own = profile.weight * apart[set[j]];
      for (Index i = 0; i <= j; ++i) products(i, j - first) += own * apart[set[i]];
    }
    return {0, profile.weight, std::move(products.values), {}};
  }
  const auto x = asked.get_all<double>();
  const ColumnFrame target = design.select(asked.get<Index>());
  double bias = (asked.get<double>() - target.shift) - target.rest;
  for (std::size_t k = 0; k < set.size(); ++k) bias += x[k] * apart[set[k]];
  std::vector<double> found{design.move_to(set, x) + (profile.weight * bias * bias)};
  if (asked.get<bool>()) {
    found.resize(1 + profile.features());
    design.slopes(index_range(0, profile.features()), std::span(found).subspan(1));
    add_scaled(profile.weight * bias, apart, std::span(found).subspan(1));
  }
  return {0, profile.weight, std::move(found), {}};
}

}  // namespace

std::vector<RowSummary> read_answers(const std::string& bytes) {
  MessageReader reader(bytes);
  reader.get<Question>();
  std::vector<RowSummary> answers;
  while (!reader.done()) {
    answers.push_back({reader.get<Index>(),
                       reader.get<double>(),
                       reader.get_all<double>(),
                       {reader.get<Index>(), reader.get<Index>(), reader.get_all<double>()}});
  }
  return answers;
}

Message answer(const std::string& question, const LassoData& data, const Team& team) {
  MessageReader asked(question);
  const auto kind = asked.get<Question>();
  const Index rows = data.matrix.rows();
  const Index count = std::ssize(data.targets) / rows;
  const bool in_place = kind == Question::summary && !is_sparse(data.matrix.matrix);
  const auto columns = in_place ? nullptr : columns_of(data.matrix, team);
  const auto targets =
      columns_of(DenseView<double>{data.targets.data(), rows, count, 1, rows}, team);
  std::vector<RowSummary> answers(data.weights.size() / rows);
  for (Index k = 0; k < std::ssize(answers); ++k) {
    const auto weights = data.weights.subspan(k * rows, rows);
    if (std::ranges::count(weights, 0.0) == std::ssize(weights)) continue;
    if (kind == Question::summary) {
      answers[k] = in_place ? summarise_dense(data.matrix, data.targets, weights, team)
                            : summarise(*columns, *targets, weights, team);
      continue;
    }
    ColumnDesign design(*columns, *targets, {weights.begin(), weights.end()}, true, team);
    answers[k] =
        kind == Question::frames ? frames_summary(design, count) : sums(kind, asked, design);
  }
  return write_answers(kind, answers);
}

Message merge_answers(std::span<const std::string> answers) {
  const auto kind = MessageReader(answers.front()).get<Question>();
  std::vector<RowSummary> wholes = read_answers(answers.front());
  for (const std::string& bytes : answers.subspan(1)) {
    const std::vector<RowSummary> parts = read_answers(bytes);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const bool summaries = kind == Question::summary || kind == Question::frames;
      if (summaries || wholes[k].weight == 0 || parts[k].weight == 0) {
        wholes[k].merge(parts[k]);
      } else {
        wholes[k].weight += parts[k].weight;
        add_scaled(1, parts[k].means, wholes[k].means);
      }
    }
  }
  return write_answers(kind, wholes);
}

}  // namespace pyoptim::lasso
