#include "execute/sink_pass.h"

#include "base/report.h"
#include "execute/dask_shares.h"
#include "execute/fill_work.h"
#include "expr/binder.h"
#include "expr/definition_size.h"
#include "query/row_maker.h"
#include "tasks/parallel.h"

namespace skimdex::execute {
namespace {

/// The sets of one window take at most 64 MB together.
constexpr std::uint64_t kBitsInSets = std::uint64_t{1} << 29;
/// A count keeps no set, but a few bytes for each million events.
constexpr std::uint64_t kEventsInCount = std::uint64_t{1} << 35;
constexpr std::size_t kPiecesForEachThread = 8;
/// Each step makes the windows shorter.
constexpr std::size_t kMaxSteps = 1000;

template <typename OneSink>
std::uint64_t state_bytes_of(const OneSink& sink) {
  if constexpr (requires { sink.max_state_bytes(); }) {
    return sink.max_state_bytes();
  } else {
    return encode(sink.start()).size();
  }
}

void get_masks(const std::vector<query::EventSet>& sets, std::size_t slot, std::vector<aggregate::BlockMask>& masks) {
  masks.clear();
  for (const query::EventSet& set : sets) masks.push_back(set.mask(slot));
}

/// Returns windows that each have at most `length` of the events that may pass.
std::vector<query::EventRange> windows_of(const query::Selection& selection, std::uint64_t length) {
  EntryRanges candidates;
  selection.for_each_candidate([&](const tag_index::Extent&, query::EventRange own) { add_range(candidates, own); });
  return divide_evenly(candidates, length);
}

}  // namespace

SinkPass::SinkPass(const tag_index::Snapshot& snapshot, const Plan& plan, tasks::WorkerPool& workers,
                   cache::Cache* cache, std::uint64_t max_state_bytes)
    : snapshot_(snapshot),
      plan_(plan),
      workers_(workers),
      cache_(cache),
      layout_{plan.sinks},
      grouping_(snapshot, plan.cut, plan.by) {
  std::uint64_t state_bytes = 0;
  expr::NodeBudget budget;
  for (const aggregate::Sink& sink : plan.sinks) {
    aggregate::SinkInputs inputs = std::visit([&](const auto& held) { return held.inputs(snapshot); }, sink);
    layout_.inputs.push_back({columns_.size(), inputs.columns.size(), steps_.size(), inputs.steps.size()});
    if (steps_.size() + inputs.steps.size() > kMaxSteps)
      fail(ErrorCode::kBadRequest, "a plan has at most {} cuts", kMaxSteps);
    for (query::RowColumn& column : inputs.columns) budget.spend(columns_.emplace_back(std::move(column)).expr);
    for (std::size_t i = 0; i < inputs.steps.size(); ++i) {
      steps_.push_back(
          {inputs.steps[i], expr::compile_cut(inputs.steps[i], snapshot.catalog()), i > 0 && inputs.are_steps_chained});
      budget.spend(steps_.back().expr);
    }
    state_bytes += std::visit([](const auto& held) { return state_bytes_of(held); }, sink);
    if (state_bytes * grouping_.groups().size() > max_state_bytes) {
      fail(ErrorCode::kBadRequest, "the results would take over {} MB; ask for fewer bins, cuts or groups",
           max_state_bytes / 1'000'000);
    }
  }
}

std::vector<std::string> SinkPass::texts() const {
  std::vector<std::string> all;
  for (const query::RowColumn& column : columns_) {
    if (!column.text.empty()) all.push_back(column.text);
  }
  std::ranges::transform(steps_, std::back_inserter(all), &Step::cut);
  return all;
}

std::vector<const expr::Expr*> SinkPass::expressions() const {
  std::vector<const expr::Expr*> all;
  all.reserve(steps_.size() + columns_.size());
  for (const Step& step : steps_) all.push_back(&step.expr);
  for (const query::RowColumn& column : columns_) all.push_back(&column.expr);
  return all;
}

void SinkPass::run() {
  const bool only_counts = columns_.empty() && steps_.empty();
  const std::uint64_t length = only_counts ? kEventsInCount : kBitsInSets / (steps_.size() + 1);
  query::Selection whole(snapshot_, plan_.cut, workers_, cache_, plan_.events);
  if (only_counts && whole.is_counted_by_manifest()) return count(whole);
  const auto windows = whole.window_size() > length ? windows_of(whole, length) : std::vector<query::EventRange>();
  if (windows.size() <= 1) return run_on(whole);
  for (const query::EventRange& window : windows) {
    query::Selection selection(snapshot_, plan_.cut, workers_, cache_, window);
    run_on(selection);
  }
}

void SinkPass::run_on(query::Selection& selection) {
  if (columns_.empty() && steps_.empty()) return count(selection);
  const Sets sets = collect(selection);
  const std::vector<std::size_t> slots = sets[0].used_slots();
  fill_in_pieces(slots.size(), [&](std::size_t first, std::size_t end, aggregate::GroupStates& own) {
    fill_slots(sets, std::span(slots).subspan(first, end - first), own);
  });
  fill_from_files(sets);
}

void SinkPass::count(query::Selection& selection) {
  const std::vector<std::uint64_t> counts = selection.count_by_schema();
  for (std::uint32_t schema = 0; schema < counts.size(); ++schema) {
    if (counts[schema] > 0)
      layout_.fill(aggregate::states_of(states, grouping_.group_of(schema), layout_.sinks), {counts[schema]});
  }
  notes.add(selection.notes());
}

SinkPass::Sets SinkPass::collect(query::Selection& selection) {
  Sets sets;
  // A narrowed selection refers to the set that it narrows, which therefore must not move.
  sets.reserve(steps_.size() + 1);
  sets.push_back(selection.collect());
  std::optional<query::Selection> previous;
  for (const Step& step : steps_) {
    query::Selection next =
        step.follows_previous ? previous->narrowed(sets.back(), step.cut) : selection.narrowed(sets[0], step.cut);
    sets.push_back(next.collect());
    notes.add(next.notes());
    previous.emplace(std::move(next));
  }
  query::SelectionNotes own = selection.notes();
  for (const std::uint32_t schema : own.schemas_with_matches) {
    if (!by_schema_.contains(schema)) add_schema(schema);
  }
  notes.add(std::move(own));
  return sets;
}

void SinkPass::add_schema(std::uint32_t schema) {
  const std::span<const query::RowColumn> columns =
      by_schema_.emplace(schema, query::SchemaColumns::of(snapshot_, schema, columns_)).first->second.columns;
  const Labels& labels = snapshot_.manifest().schemas[schema].labels;
  for (std::size_t i = 0; i < layout_.sinks.size(); ++i) {
    const auto check =
        [&, own = columns.subspan(layout_.inputs[i].first_column, layout_.inputs[i].columns)](const auto& sink) {
          if constexpr (requires { sink.check_schema(own, labels); }) sink.check_schema(own, labels);
        };
    std::visit(check, layout_.sinks[i]);
  }
}

void SinkPass::fill_in_pieces(std::size_t count,
                              const std::function<void(std::size_t, std::size_t, aggregate::GroupStates&)>& fill) {
  const RunOptions& run = workers_.run_options();
  const std::size_t pieces = std::min(count, kPiecesForEachThread * tasks::thread_count(run));
  std::mutex mutex;
  tasks::parallel_for_each(pieces, run, [&](std::size_t piece) {
    aggregate::GroupStates own;
    fill(count * piece / pieces, count * (piece + 1) / pieces, own);
    const std::scoped_lock lock(mutex);
    merge(own);
  });
}

void SinkPass::fill_slots(const Sets& sets, std::span<const std::size_t> slots, aggregate::GroupStates& own) const {
  const bool has_sinks_without_columns =
      std::ranges::count(layout_.inputs, 0, &aggregate::SinkLayout::Inputs::columns) > 0;
  const std::vector<std::string> no_names;
  std::vector<aggregate::BlockMask> masks;
  const tag_index::Extent* evaluated = nullptr;
  std::optional<query::ColumnEvaluator> evaluator;
  for (const std::size_t slot : slots) {
    throw_if_cancelled(workers_.run_options());
    const tag_index::Extent& extent = sets[0].extent_of(slot);
    std::vector<aggregate::SinkState>& group =
        aggregate::states_of(own, grouping_.group_of(extent.schema), layout_.sinks);
    get_masks(sets, slot, masks);
    if (has_sinks_without_columns)
      layout_.fill(group, {tag_index::count_bits(masks[0]), {}, {}, masks[0], std::span(masks).subspan(1)});
    const query::SchemaColumns& columns = by_schema_.at(extent.schema);
    if (columns.columns.empty() || !columns.inputs.empty()) continue;
    if (std::exchange(evaluated, &extent) != &extent)
      evaluator.emplace(columns, no_names, snapshot_.segment(extent.segment));
    const query::BatchVisitor fill = [&](Rows::Data& rows) { layout_.fill(group, aggregate::batch_of(rows, masks)); };
    sets[0].for_each([&](const query::Matches& matches) { evaluator->evaluate(matches, fill); },
                     sets[0].events_of(slot));
  }
}

void SinkPass::fill_stripes(const Sets& sets, std::span<const query::StripeEvents> stripes,
                            aggregate::GroupStates& own) const {
  const std::vector<std::string> no_names;
  std::vector<aggregate::BlockMask> masks;
  for (const query::StripeEvents& stripe : stripes) {
    if (!stripe.columns) continue;
    throw_if_cancelled(workers_.run_options());
    const tag_index::Extent& extent = *stripe.extent;
    std::vector<aggregate::SinkState>& group =
        aggregate::states_of(own, grouping_.group_of(extent.schema), layout_.sinks);
    query::ColumnEvaluator(by_schema_.at(extent.schema), no_names, snapshot_.segment(extent.segment))
        .evaluate(stripe, [&](Rows::Data& rows) {
          get_masks(sets, query::EventSet::slot_of(extent, rows.matches.block), masks);
          layout_.fill(group, aggregate::batch_of(rows, masks));
        });
  }
}

void SinkPass::fill_from_files(const Sets& sets) {
  if (std::ranges::all_of(by_schema_, [](const auto& entry) { return entry.second.inputs.empty(); })) return;
  const auto inputs_of = [&](std::uint32_t schema) { return by_schema_.at(schema).inputs; };
  tasks::TaskQueue queue(workers_);
  query::ReadBatcher reads(cache_, inputs_of, [&](const query::Matches& first, tasks::ReadTask task) {
    const std::uint32_t schema = first.extent->schema;
    task.fill_work = encode(FillWork::of(snapshot_, layout_, by_schema_.at(schema), sets, first, task.entries));
    queue.submit(task, task.source.address, [this, group = grouping_.group_of(schema)](tasks::Reply&& reply) {
      merge({{group, decode<std::vector<aggregate::SinkState>>(std::get<tasks::ReadReply>(reply).sums)}});
    });
  });
  query::StripeReader reader(snapshot_, workers_, cache_, inputs_of);
  query::StripeWaves waves(snapshot_, [&](std::span<query::StripeEvents> wave) {
    reader.provide(wave);
    fill_in_pieces(wave.size(), [&](std::size_t first, std::size_t end, aggregate::GroupStates& own) {
      fill_stripes(sets, wave.subspan(first, end - first), own);
    });
    for (const query::StripeEvents& stripe : wave) {
      if (!stripe.columns) stripe.for_each(std::bind_front(&query::ReadBatcher::add, &reads));
    }
  });
  for (const std::size_t slot : sets[0].used_slots()) {
    const tag_index::Extent& extent = sets[0].extent_of(slot);
    if (tag_index::has_bits(sets[0].mask(slot)) && !by_schema_.at(extent.schema).inputs.empty())
      waves.add(extent, query::EventSet::block_of(extent, slot), sets[0].mask(slot));
  }
  waves.flush();
  reads.flush();
  queue.finish();
}

}  // namespace skimdex::execute
