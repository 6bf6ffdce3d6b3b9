// Writes events to a ROOT file: as a skim if they came from ROOT files, and otherwise as a plain tree of their fields.
#include "base/ranges.h"
#include "base/text.h"
#include "dataset/access.h"
#include "output/file_format.h"
#include "pipeline/stage.h"
#include "pipeline/table_spool.h"
#include "skim/entry_copier.h"

namespace skimdex::pipeline {
namespace {

struct RootSettings {
  std::string path;
  std::vector<std::string> branches;
  /// If any fields are named, the output is a plain tree whatever the source.
  std::vector<std::string> fields;
};

class RootWriter final : public Stage {
 public:
  explicit RootWriter(RootSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all;
    std::ranges::transform(settings_.fields, std::back_inserter(all), FieldNeed::of);
    return all;
  }
  [[nodiscard]] std::vector<std::string> warnings() const override { return notices_; }

  void start(StageContext& context) override {
    if (context.dataset == nullptr && !settings_.branches.empty())
      fail(ErrorCode::kBadRequest, "only events of ROOT files have `branches`; choose `fields`");
    context.claim_output(settings_.path);
    origin_ = context.dataset;
    spool_.emplace(draft_.emplace(settings_.path, context.force).folder() / "rows");
    if (context.dataset != nullptr && settings_.fields.empty()) {
      copier_.emplace(dataset::opened(context.dataset->dataset), context.dataset->cut, context.operations,
                      settings_.branches, settings_.path, *draft_, context.run);
    } else {
      workers_.emplace(context.run).warm_up(1);
      if (origin_ == nullptr) return;
      const execute::OpenDataset& dataset = dataset::opened(origin_->dataset);
      history_.emplace(dataset, origin_->cut, "run", context.operations);
      earlier_steps_ = history_->earlier_steps(*execute::Executor::of(dataset, context.run), draft_->folder());
    }
  }

  bool process(records::EventBatch& batch) override {
    if (!copier_) batch.make_events();
    rows_ += batch.live.size();
    for_each_live(batch, true, [&](std::uint32_t row) {
      if (copier_) return spool_->add(additions_to(batch, row));
      const Event& event = batch.events[row];
      has_lost_payloads_ |= !event.raw.empty() || !event.payloads.empty();
      settings_.fields.empty() ? spool_->add(event.fields) : spool_->add(with_fields(event, settings_.fields).fields);
    });
    if (!copier_ || batch.live.empty()) return true;
    EntryRanges entries;
    for (const std::uint32_t row : batch.live) {
      const auto entry = static_cast<std::uint64_t>(batch.entries[row]);
      add_range(entries, {entry, entry + 1});
    }
    copier_->add(batch.file, entries);
    return true;
  }

  void finish(PipelineReport& /*report*/) override {
    tasks::TableContents table = spool_->finish(copier_ ? "Fields" : "Events", notices_);
    if (has_lost_payloads_) notices_.emplace_back("raw bytes and payloads are left out; only a stream holds them");
    if (!changed_.empty()) {
      notices_.push_back(fmt::format("the branches {} keep their old values; the tree Fields has the new ones",
                                     join_some(std::vector(changed_.begin(), changed_.end()))));
    }
    if (copier_) {
      return copier_->commit(table.branches.empty() ? std::nullopt : std::optional(std::move(table)),
                             origin_->has_given_all);
    }
    tasks::TableTask task{draft_->folder(), output::Draft::kName, std::move(table)};
    if (history_) {
      task.provenance = history_->provenance(origin_->has_given_all);
      task.provenance->step.tree = task.table.tree;
      task.provenance->events = rows_;
      task.objects = std::move(earlier_steps_);
    }
    tasks::run_task(*workers_, task, settings_.path);
  }

  void publish() override { draft_->publish(); }

 private:
  /// Returns the event's fields that are new, or that differ from the source's entry.
  std::vector<Field> additions_to(const records::EventBatch& batch, std::uint32_t row) {
    const auto own = std::span(batch.columns).first(batch.source_columns);
    Event defined;
    for (const records::BatchColumn& column : std::span(batch.columns).subspan(own.size())) {
      if (batch.is_columnar())
        defined.set(column.info.name, records::field_at(column.value, row).value_or(FieldValue()));
    }
    std::vector<Field> additions;
    for (const Field& field : batch.is_columnar() ? defined.fields : batch.events[row].fields) {
      const auto column =
          std::ranges::find(own, field.name, [](const records::BatchColumn& each) -> auto& { return each.info.name; });
      const std::optional<FieldValue> old = column == own.end() ? std::nullopt : records::field_at(column->value, row);
      if (old && records::is_same_value(*old, field.value)) continue;
      if (old) changed_.insert(field.name);
      additions.push_back(field);
    }
    has_lost_payloads_ |=
        !batch.is_columnar() && (!batch.events[row].raw.empty() || !batch.events[row].payloads.empty());
    return additions;
  }

  RootSettings settings_;
  /// Null unless the events come from ROOT files.
  const DatasetOrigin* origin_ = nullptr;
  std::uint64_t rows_ = 0;
  std::optional<output::Draft> draft_;
  std::optional<TableSpool> spool_;
  std::optional<skim::EntryCopier> copier_;
  /// These three members are used only when writing a plain tree.
  std::optional<tasks::WorkerPool> workers_;
  std::optional<skim::ResultHistory> history_;
  std::vector<tasks::SourceObjects> earlier_steps_;
  std::set<std::string> changed_;
  bool has_lost_payloads_ = false;
  std::vector<std::string> notices_;
};

}  // namespace

StagePlan plan_root_writer(const std::string& path, StepReader& settings) {
  output::require_matching_extension(path, output::FileFormat::kRoot);
  RootSettings root;
  root.path = path;
  root.branches = settings.list("branches");
  root.fields = settings.list("fields");
  if (!root.branches.empty() && !root.fields.empty())
    fail(ErrorCode::kBadRequest, "give `branches` for a skim, or `fields` for a plain tree, and not both");
  return {path, [root] { return std::make_unique<RootWriter>(root); }};
}

}  // namespace skimdex::pipeline
