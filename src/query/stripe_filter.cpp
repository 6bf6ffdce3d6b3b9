#include "query/stripe_filter.h"

#include "tag_index/scanner.h"
#include "tasks/parallel.h"

namespace skimdex::query {
namespace {

/// Each term costs a look at every file, and a cut of very many is seldom a refined one.
constexpr std::size_t kMaxTermsTried = 16;

}  // namespace

std::vector<tag_index::Input> inputs_on_files(const tag_index::ScanPlan& plan) {
  std::vector<tag_index::Input> inputs;
  if (plan.on_files) tag_index::add_inputs(*plan.on_files, inputs);
  if (plan.last_on_files) tag_index::add_inputs(*plan.last_on_files, inputs);
  return inputs;
}

StripeFilter::StripeFilter(const tag_index::Snapshot& snapshot, tasks::WorkerPool& workers, cache::Cache* cache,
                           std::span<const tag_index::ScanPlan> plans)
    : snapshot_(snapshot),
      workers_(workers),
      cache_(cache),
      plans_(plans),
      reader_(snapshot, workers, cache, [plans](std::uint32_t schema) { return inputs_on_files(plans[schema]); }) {}

void StripeFilter::scan(std::span<StripeEvents> stripes, const PlanOf& plan_of, expr::EvaluationIssues& issues) const {
  std::map<std::uint32_t, tag_index::ScanPlan> on_columns;
  for (const StripeEvents& stripe : stripes) {
    if (const std::uint32_t schema = stripe.extent->schema; stripe.columns && !on_columns.contains(schema))
      on_columns.emplace(schema, tag_index::plan_on_columns(*plan_of(schema), snapshot_, schema));
  }
  std::vector<expr::EvaluationIssues> found(stripes.size());
  tasks::parallel_for_each(stripes.size(), workers_.run_options(), [&](std::size_t i) {
    StripeEvents& stripe = stripes[i];
    if (!stripe.columns) return;
    tag_index::Scanner scanner(stripe.columns, on_columns.at(stripe.extent->schema), *stripe.file,
                               stripe.entries.begin);
    for (std::uint32_t block = 0; block < stripe.blocks(); ++block) {
      const tag_index::Mask open = stripe.mask_of_block(block);
      const tag_index::Mask passed = tag_index::has_bits(open) ? scanner.scan(block, open.data()) : tag_index::Mask();
      std::fill(std::ranges::copy(passed, open.begin()).out, open.end(), 0);
    }
    found[i] = scanner.issues();
  });
  for (const expr::EvaluationIssues& own : found) issues.add(own);
}

void StripeFilter::narrow(std::span<StripeEvents> stripes, expr::EvaluationIssues& issues) {
  std::map<std::uint32_t, std::vector<tag_index::ScanPlan>> terms;
  std::size_t most_terms = 0;
  for (const StripeEvents& stripe : stripes) {
    const tag_index::ScanPlan& plan = plans_[stripe.extent->schema];
    const auto [own, is_new] = terms.try_emplace(stripe.extent->schema);
    if (is_new) own->second = tag_index::plans_of_terms_on_files(plan);
    if (own->second.size() > 1 || plan.last_on_files) most_terms = std::max(most_terms, own->second.size());
  }
  for (std::size_t term = 0; term < std::min(most_terms, kMaxTermsTried); ++term) {
    const PlanOf plan_of = [&](std::uint32_t schema) {
      return term < terms[schema].size() ? &terms[schema][term] : nullptr;
    };
    StripeReader(snapshot_, workers_, cache_, [&](std::uint32_t schema) {
      return plan_of(schema) != nullptr ? inputs_on_files(*plan_of(schema)) : std::vector<tag_index::Input>();
    }).provide_cached(stripes);
    scan(stripes, plan_of, issues);
    for (StripeEvents& stripe : stripes) stripe.columns.reset();
  }
}

expr::EvaluationIssues StripeFilter::filter(std::span<StripeEvents> wave,
                                            const std::function<bool(const tag_index::FileRecord&)>& is_answered) {
  expr::EvaluationIssues issues;
  reader_.provide_cached(wave);
  const auto is_provided = [](const StripeEvents& stripe) { return stripe.columns != nullptr; };
  for (auto first = wave.begin(); (first = std::find_if_not(first, wave.end(), is_provided)) != wave.end();) {
    const auto end = std::find_if(first, wave.end(), is_provided);
    narrow({std::exchange(first, end), end}, issues);
  }
  reader_.provide(wave, is_answered);
  scan(wave, [&](std::uint32_t schema) { return &plans_[schema]; }, issues);
  return issues;
}

}  // namespace skimdex::query
