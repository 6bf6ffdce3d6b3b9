#include "tag_index/samples.h"

#include "base/compensated_sum.h"
#include "tag_index/origins.h"

namespace skimdex::tag_index {
namespace {

std::array<std::string, 3> names_of_sample(const Labels& labels) {
  return {expr::label_value(labels, expr::kSampleLabel), expr::label_value(labels, expr::kKindLabel),
          expr::label_value(labels, expr::kVersionLabel)};
}

void add_sum_of_weights(const std::vector<Origin>& origins, SampleDescription& sample) {
  const auto has_sum = [](const Origin& origin) { return origin.weights.has_value(); };
  if (std::ranges::none_of(origins, has_sum)) return;
  for (const Origin& origin : origins) {
    if (!has_sum(origin) || names_of_sample(origin.labels) == std::array{sample.sample, sample.kind, sample.version})
      continue;
    sample.doubt = "a skim mixes files of several samples, kinds or versions";
    return;
  }
  CompensatedSum sum;
  std::set<std::string> trees;
  for (const auto& [origin, doubt] : distinct_origins(origins)) {
    if (!doubt.empty()) {
      sample.doubt = origin.address + " " + doubt;
      return;
    }
    if (!has_sum(origin)) continue;
    sum.add(origin.weights->sum);
    trees.insert(origin.weights->tree);
  }
  sample.sum_of_weights = sum.value();
  sample.weights_from.assign(trees.begin(), trees.end());
}

}  // namespace

std::vector<SampleDescription> samples_in(const Snapshot& snapshot) {
  const OriginFinder finder(snapshot);
  std::map<std::array<std::string, 3>, std::pair<SampleDescription, std::vector<Origin>>> all;
  snapshot.for_each_file([&](std::uint64_t, const FileRecord& file, EntryRange) {
    auto& [sample, origins] = all[names_of_sample(file.labels())];
    ++sample.files;
    sample.events += file.entries();
    std::ranges::move(finder.origins_of(file), std::back_inserter(origins));
  });
  std::vector<SampleDescription> samples;
  for (auto& [names, found] : all) {
    auto& [sample, origins] = found;
    std::tie(sample.sample, sample.kind, sample.version) = std::tuple_cat(names);
    add_sum_of_weights(origins, sample);
    samples.push_back(std::move(sample));
  }
  return samples;
}

expr::Expr sum_of_weights_for(const Labels& labels, const Snapshot& snapshot, expr::Expr leaf) {
  const auto names_of = [](const SampleDescription& sample) {
    return std::array{sample.sample, sample.kind, sample.version};
  };
  const std::vector<SampleDescription>& samples = snapshot.samples();
  const auto found = std::ranges::lower_bound(samples, names_of_sample(labels), {}, names_of);
  const bool is_found = found != samples.end() && names_of(*found) == names_of_sample(labels);
  if (is_found && found->sum_of_weights) return expr::make_real(*found->sum_of_weights);
  const std::string sample = labels_text(expr::with_changes(expr::sample_of(labels), {}));
  leaf.text = fmt::format("sum_of_weights is not known{}{}: {}", sample.empty() ? "" : " for ", sample,
                          is_found && !found->doubt.empty()
                              ? found->doubt
                              : "no file has one. Beside data, write `WEIGHT / sum_of_weights if simulated else 1`");
  return leaf;
}

}  // namespace skimdex::tag_index
