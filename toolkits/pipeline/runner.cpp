// Each thread takes a batch from the source, and carries it through the whole chain. At a stage that has state, it
// waits until all earlier batches have been there.
#include "pipeline/runner.h"

#include <condition_variable>
#include <future>

#include "base/report.h"
#include "base/text.h"
#include "base/waiting.h"
#include "dataset/access.h"
#include "output/row_printer.h"
#include "pipeline/event_journal.h"
#include "tasks/parallel.h"

namespace skimdex::pipeline {
namespace {

using RunClock = std::chrono::steady_clock;

/// After this many faults, at most one a second is reported.
constexpr std::uint64_t kUnthrottledFaults = 100;
/// Each checkpoint syncs the outputs. After a kill, events since the last checkpoint may take effect twice.
constexpr std::chrono::milliseconds kCheckpointInterval{100};

class Turnstile {
 public:
  /// Runs `work`, which must not throw, after the calls with all lower numbers have finished.
  template <typename Work>
  void in_turn(std::uint64_t number, const Work& work) {
    std::unique_lock lock(mutex_);
    turned_.wait(lock, [&] { return next_ == number; });
    lock.unlock();
    work();
    lock.lock();
    ++next_;
    turned_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turned_;
  std::uint64_t next_ = 0;
};

struct ChainLink {
  std::string name;
  std::string operation;
  std::unique_ptr<Stage> stage;
  Turnstile turnstile;
  /// Whether a failed batch has reached this stage. The turnstile guards this flag.
  bool has_seen_failure = false;

  /// Runs `work`, and adds the processor's name to any error that it throws.
  template <typename Work>
  auto naming_errors(const Work& work) const {
    try {
      return work();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      fail(error.code(), "the processor '{}': {}", name, error.what());
    } catch (const std::exception& error) {
      fail(ErrorCode::kFailed, "the processor '{}': {}", name, error.what());
    }
  }
};

/// A batch that is passing through the chain, with its counts.
struct BatchJob {
  std::uint64_t number = 0;
  records::EventBatch batch;
  /// The counts of each stage. Their names are left empty.
  std::vector<ProcessorReport> counts;
  /// The rows that reached each stage up to `Runner::first_per_event_`. Kept only if events go one by one from there.
  std::vector<expr::Positions> rows_seen;
  std::uint64_t events = 0;
  std::exception_ptr failure;

  /// Runs `work` unless the batch has already failed. A failed batch must still pass through each turnstile.
  template <typename Work>
  void attempt(const Work& work) {
    try {
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

class Runner {
 public:
  Runner(const Pipeline::Plan& plan, const PipelineOptions& options, const RunOptions& run)
      : options_(options), run_(thread_safe(run)), links_(plan.stages.size()) {
    for (std::size_t i = 0; i < links_.size(); ++i) {
      links_[i].name = report_.processors.emplace_back(ProcessorReport{plan.stages[i].name}).name;
      links_[i].operation =
          plan.stages[i].operation.empty() ? "processor: " + links_[i].name : plan.stages[i].operation;
      links_[i].stage = plan.stages[i].make();
      if (i > 0 && links_[i].stage->replaces_events())
        fail(ErrorCode::kBadRequest, "the processor '{}' must be the first", links_[i].name);
    }
    const auto ordering_of = [](const ChainLink& link) { return link.stage->ordering(); };
    const auto first_with_state = std::ranges::find_if(
        links_, [&](const ChainLink& link) { return ordering_of(link) != Stage::Ordering::kStateless; });
    const bool has_per_event_stage = std::ranges::count(links_, Stage::Ordering::kEventByEvent, ordering_of) > 0;
    first_per_event_ = has_per_event_stage ? first_with_state - links_.begin() : links_.size();
    const bool has_state = std::ranges::any_of(links_, [](const ChainLink& link) { return link.stage->keeps_state(); });
    if (plan.source.has_journal || (plan.source.is_live && !plan.source.is_lossy && has_state))
      state_ = plan.is_dry_run ? std::make_unique<StateFolder>() : state_folder_for(plan.source, plan.owner());
    open_source(plan.source);
    if (!links_.empty()) source_ = links_[0].stage->replace_events(std::move(source_), plan.source.skips_events, run_);
    if (source_->dataset() != nullptr) plan_recomputations(source_->dataset()->dataset);
    context_.emplace(*source_, plan.source.is_live, options.force, run_);
    context_->state = state_.get();
    journal_ = source_->journal();
    if (journal_ != nullptr) context_->journal = journal_->name();
    context_->report_fault = std::bind_front(&Runner::report_fault, this);
  }

  ~Runner() {
    // The stages refer to the context, so they are destroyed first.
    for (ChainLink& link : links_) link.stage.reset();
  }

  PipelineReport run() {
    for (ChainLink& link : links_) {
      link.naming_errors([&] { link.stage->start(*context_); });
      context_->operations.push_back(link.operation);
      if (journal_ != nullptr && link.stage->needs_events_again()) journal_->hold_done_records();
    }
    std::vector<std::future<void>> helpers(tasks::thread_count(run_) - 1);
    for (std::future<void>& helper : helpers) helper = std::async(std::launch::async, [this] { work(); });
    work();
    for (std::future<void>& helper : helpers) helper.get();
    if (failure_ && journal_ != nullptr && state_->is_persistent())
      notify(run_, "the next run takes up the events in {}; deleting that drops them", journal_->path());
    if (failure_) std::rethrow_exception(failure_);
    if (journal_ != nullptr) {
      journal_->close(nullptr);
      make_checkpoint();
    }
    source_->finish(report_, report_.stopped_by.empty() && !is_asked_to_stop());
    for (std::size_t i = 0; i < links_.size(); ++i) finish(links_[i], report_.processors[i]);
    throw_if_cancelled(run_);
    for (ChainLink& link : links_) link.naming_errors([&] { link.stage->publish(); });
    if (journal_ != nullptr) end_journal();
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool is_asked_to_stop() const { return options_.stop != nullptr && *options_.stop; }

  /// The fields that objects are made of depend on a dataset's columns, so that is opened first.
  void open_source(const SourcePlan& plan) {
    auto objects = std::make_shared<const records::ObjectNames>();
    if (plan.is_dataset) {
      source_ = plan.open({{}, plan.ids, run_, state_.get()});
      objects = std::make_shared<const records::ObjectNames>(
          dataset::opened(source_->dataset()->dataset).snapshot->catalog());
    }
    for (const ChainLink& link : links_) link.naming_errors([&] { link.stage->use_objects(objects); });
    if (plan.is_dataset) return source_->add_needs(needs());
    source_ = plan.open({needs(), plan.ids, run_, state_.get()});
  }

  [[nodiscard]] std::vector<FieldNeed> needs() const {
    std::vector<FieldNeed> all;
    std::set<std::string> provided;
    bool may_have_any = false;
    for (const ChainLink& link : links_) {
      for (FieldNeed& need : link.naming_errors([&] { return link.stage->needs(); })) {
        if (provided.contains(need.name)) continue;
        need.is_required &= !may_have_any && (!need.is_glob || need.name == "*" || provided.empty());
        need.step = fmt::format("the processor '{}'", link.name);
        all.push_back(std::move(need));
      }
      if (link.stage->replaces_events()) break;
      const std::optional<std::vector<std::string>> names = link.stage->provides();
      names ? provided.insert(names->begin(), names->end()) : void(may_have_any = true);
    }
    return all;
  }

  /// Syncs the stages' outputs, and then tells the journal which events are done.
  void make_checkpoint() {
    last_checkpoint_ = RunClock::now();
    if (std::exchange(checkpoint_, done_) == done_) return;
    for (ChainLink& link : links_) link.naming_errors([&] { link.stage->sync(); });
    journal_->note_done(done_);
  }

  void end_journal() {
    journal_->release();
    journal_->sync();
    if (const std::uint64_t left = journal_->records_held(); left > 0 && state_->is_persistent())
      notify(run_, "the next run starts with {} that this one has left in {}", counted(left, "event"),
             state_->path().native());
  }

  void plan_recomputations(const Dataset& dataset) {
    DatasetDefinitions definitions(dataset::opened(dataset).snapshot->catalog());
    for (auto link = links_.begin(); link != links_.end(); ++link) {
      std::vector<FieldNeed> from_here;
      for (const ChainLink& later : std::span(link, links_.end()))
        std::ranges::move(later.stage->needs(), std::back_inserter(from_here));
      definitions.narrow_to(from_here);
      link->naming_errors([&] { link->stage->plan_recomputation(definitions); });
    }
    source_->add_needs(definitions.inputs());
  }

  void finish(ChainLink& link, ProcessorReport& counts) {
    const RunClock::time_point start = RunClock::now();
    const std::size_t first_table = report_.tables.size();
    link.naming_errors([&] { link.stage->finish(report_); });
    for (ResultTable& table : std::span(report_.tables).subspan(first_table)) table.processor = link.name;
    counts.seconds += std::chrono::duration<double>(RunClock::now() - start).count();
    for (const std::string& warning : link.stage->warnings()) notify(run_, "warning: {}: {}", link.name, warning);
  }

  /// Takes the next batch from the source. Returns false when there are no more.
  bool take_next(BatchJob& job) {
    const std::scoped_lock lock(source_mutex_);
    if (has_source_ended_ || is_over_) return false;
    job.number = batches_++;
    has_source_ended_ = true;
    job.attempt([&] {
      throw_if_cancelled(run_);
      has_source_ended_ = !source_->next(job.batch, is_asked_to_stop());
    });
    return true;
  }

  void work() {
    const ScopedWaitCallback cancellable(run_);
    for (BatchJob job; take_next(job); job = {}) {
      job.counts.resize(links_.size());
      job.attempt([&] { source_->read(job.batch); });
      job.events = job.batch.live.size();
      for (std::size_t index = 0; index < first_per_event_; ++index) {
        if (first_per_event_ < links_.size()) job.rows_seen.push_back(job.batch.live);
        if (links_[index].stage->ordering() == Stage::Ordering::kStateless) {
          job.attempt([&] { run_stage(index, job); });
          continue;
        }
        links_[index].turnstile.in_turn(job.number, [&] {
          // No later batch may have effects after one that has failed.
          if (job.failure) links_[index].has_seen_failure = true;
          if (links_[index].has_seen_failure) return job.batch.live.clear();
          job.attempt([&] {
            run_stage(index, job);
            end_batch(index, job);
          });
          links_[index].has_seen_failure = job.failure != nullptr;
        });
      }
      if (first_per_event_ < links_.size()) job.attempt([&] { job.batch.make_events(); });
      last_turnstile_.in_turn(job.number, [&] { finish_batch(job); });
    }
  }

  template <typename Work>
  auto timed(std::size_t index, BatchJob& job, const Work& work) {
    const RunClock::time_point start = RunClock::now();
    const bool result = links_[index].naming_errors(work);
    job.counts[index].seconds += std::chrono::duration<double>(RunClock::now() - start).count();
    return result;
  }

  /// Returns false if the stage ends the run.
  bool run_stage(std::size_t index, BatchJob& job) {
    records::EventBatch& batch = job.batch;
    if (batch.live.empty()) return true;
    const ChainLink& link = links_[index];
    const std::size_t first_fault = batch.faults.size();
    job.counts[index].seen += batch.live.size();
    const bool goes_on = timed(index, job, [&] {
      const bool result = link.stage->process(batch);
      // All entries of a tree have the same types, so a fault there is an error in the pipeline, not in the data.
      if (batch.faults.size() > first_fault && batch.records.empty())
        fail(ErrorCode::kFailed, "{}: {}", batch.place(batch.faults[first_fault].row), batch.faults[first_fault].cause);
      return result;
    });
    job.counts[index].passed += batch.live.size();
    for (records::EventFault& fault : std::span(batch.faults).subspan(first_fault))
      fault.cause = fmt::format("the processor '{}': {}", link.name, fault.cause);
    return goes_on;
  }

  void end_batch(std::size_t index, BatchJob& job) {
    timed(index, job, [&] {
      links_[index].stage->end_batch(job.batch);
      return true;
    });
  }

  void run_event_by_event(BatchJob& job) {
    records::EventBatch& batch = job.batch;
    for (const std::uint32_t row : job.rows_seen.emplace_back(std::move(batch.live))) {
      throw_if_cancelled(run_);
      batch.live.clear();
      batch.live.push_back(row);
      std::size_t end = first_per_event_;
      for (; end < links_.size() && !batch.live.empty(); ++end) {
        if (!run_stage(end, job) && report_.stopped_by.empty()) report_.stopped_by = links_[end].name;
      }
      const bool has_passed_all = !batch.live.empty();
      batch.live = expr::Positions(1, row);
      for (std::size_t index = first_per_event_; index < end; ++index) {
        if (links_[index].stage->ordering() != Stage::Ordering::kEventByEvent) continue;
        timed(index, job, [&] {
          for_each_live(batch, false,
                        [&](std::uint32_t) { links_[index].stage->end_event(batch.events[row], has_passed_all); });
          return true;
        });
      }
      if (report_.stopped_by.empty()) continue;
      discard_counts_after(row, job);
      if (!batch.records.empty()) batch.last_sequence = batch.records[row].sequence;
      break;
    }
    for (std::size_t index = first_per_event_; index < links_.size(); ++index) end_batch(index, job);
  }

  /// Removes the counts and faults of rows after `row`, which the stateless stages processed before the run stopped.
  void discard_counts_after(std::uint32_t row, BatchJob& job) const {
    const auto count_at = [&](std::size_t index) {
      return std::ranges::upper_bound(job.rows_seen[index], row) - job.rows_seen[index].begin();
    };
    job.events = count_at(0);
    for (std::size_t index = 0; index < first_per_event_; ++index) {
      job.counts[index].seen = count_at(index);
      job.counts[index].passed = count_at(index + 1);
    }
    std::erase_if(job.batch.faults, [&](const records::EventFault& fault) { return fault.row > row; });
  }

  void finish_batch(BatchJob& job) {
    if (is_over_) return;
    job.attempt([&] {
      if (first_per_event_ < links_.size()) run_event_by_event(job);
      records::sort_and_dedupe_faults(job.batch.faults);
      for (const records::EventFault& fault : job.batch.faults) report_fault(job.batch.place(fault.row), fault.cause);
      done_ = std::max(done_, job.batch.last_sequence);
      if (journal_ != nullptr && RunClock::now() - last_checkpoint_ >= kCheckpointInterval) make_checkpoint();
    });
    failure_ = job.failure;
    is_over_ = failure_ || !report_.stopped_by.empty();
    report_.events += job.events;
    for (std::size_t index = 0; index < links_.size(); ++index) {
      report_.processors[index].seen += job.counts[index].seen;
      report_.processors[index].passed += job.counts[index].passed;
      report_.processors[index].seconds += job.counts[index].seconds;
    }
  }

  void report_fault(const std::string& place, const std::string& cause) {
    if (++report_.malformed > kUnthrottledFaults && RunClock::now() - last_reported_ < std::chrono::seconds(1)) return;
    last_reported_ = RunClock::now();
    notify(run_, "{}", output::printable(fmt::format("{}: {}", place, cause)));
    if (report_.malformed == kUnthrottledFaults) notify(run_, "from here on, only one such record a second is named");
  }

  const PipelineOptions& options_;
  RunOptions run_;
  std::vector<ChainLink> links_;
  /// From this stage on, each event runs to the end of the chain before the next starts.
  std::size_t first_per_event_ = 0;
  std::unique_ptr<StateFolder> state_;
  std::unique_ptr<BatchSource> source_;
  /// The source's journal, or null if it has none.
  EventJournal* journal_ = nullptr;
  std::optional<StageContext> context_;

  std::mutex source_mutex_;
  std::uint64_t batches_ = 0;
  bool has_source_ended_ = false;

  /// This turnstile guards all the members below it.
  Turnstile last_turnstile_;
  std::atomic<bool> is_over_ = false;
  std::exception_ptr failure_;
  PipelineReport report_;
  /// The sequence numbers of the last record that passed through the chain, and of the last checkpoint.
  std::uint64_t done_ = 0;
  std::uint64_t checkpoint_ = 0;
  RunClock::time_point last_checkpoint_;
  RunClock::time_point last_reported_;
};

}  // namespace

RunOptions thread_safe(RunOptions run) {
  const auto lock_around = [mutex = std::make_shared<std::mutex>()](auto& callback) {
    if (!callback) return;
    callback = [mutex, inner = std::move(callback)](auto... arguments) {
      const std::scoped_lock lock(*mutex);
      inner(arguments...);
    };
  };
  lock_around(run.on_notice);
  lock_around(run.on_progress);
  return run;
}

PipelineReport run_pipeline(const Pipeline::Plan& plan, const PipelineOptions& options, const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  return Runner(plan, options, run).run();
}

}  // namespace skimdex::pipeline

namespace skimdex {

std::string Pipeline::Plan::owner() const {
  if (!path.empty()) return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  std::string owner = std::filesystem::read_symlink("/proc/self/exe");
  for (const pipeline::StagePlan& stage : stages) owner += "\n" + stage.name;
  return owner;
}

}  // namespace skimdex
