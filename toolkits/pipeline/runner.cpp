// Each thread takes a batch from the source, and carries it through the whole chain. At a stage that has state, it
// waits until all earlier batches have been there.
#include "pipeline/runner.h"

#include <condition_variable>
#include <future>

#include "base/report.h"
#include "base/text.h"
#include "base/waiting.h"
#include "execute/open_dataset.h"
#include "output/row_printer.h"
#include "pipeline/event_journal.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

using RunClock = std::chrono::steady_clock;

/// Past these, one a second is told.
constexpr std::uint64_t kFaultsAlwaysTold = 100;
/// Each costs a sync of the outputs. The events since the last one may have their effects twice if the run is killed.
constexpr std::chrono::milliseconds kBetweenCheckpoints{100};

class Turnstile {
 public:
  /// Runs `work`, which must not throw, once it has run for all lower numbers.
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

struct Link {
  std::string name;
  std::string operation;
  std::unique_ptr<Stage> stage;
  Turnstile turnstile;
  /// The turnstile guards it.
  bool has_seen_failure = false;

  /// Puts the processor's name on what `work` throws.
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

/// A batch on its way.
struct Journey {
  std::uint64_t number = 0;
  EventBatch batch;
  /// By stage. Their names are empty.
  std::vector<ProcessorReport> counts;
  /// Where a stage may stop the run: the rows that came to each stage before `Runner::first_stepped_`, and to that.
  std::vector<Positions> arrivals;
  std::uint64_t events = 0;
  std::exception_ptr failure;

  /// Once it has failed, it only takes its turns.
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
    const auto pace_of = [](const Link& link) { return link.stage->pace(); };
    const auto first_with_state =
        std::ranges::find_if(links_, [&](const Link& link) { return pace_of(link) != Stage::Pace::kStateless; });
    const bool steps = std::ranges::count(links_, Stage::Pace::kEventByEvent, pace_of) > 0;
    first_stepped_ = steps ? first_with_state - links_.begin() : links_.size();
    const bool has_state = std::ranges::any_of(links_, [](const Link& link) { return link.stage->keeps_state(); });
    if (plan.source.has_journal || (plan.source.is_live && !plan.source.is_lossy && has_state))
      state_ = plan.is_rehearsal ? std::make_unique<StateFolder>() : state_folder_for(plan.source, plan.owner());
    source_ = plan.source.open({needs(), plan.source.ids, run_, state_.get()});
    if (!links_.empty()) source_ = links_[0].stage->replace_events(std::move(source_), plan.source.skips_events, run_);
    if (source_->dataset() != nullptr) follow_definitions(source_->dataset()->dataset);
    context_.emplace(*source_, plan.source.is_live, options.force, run_);
    context_->state = state_.get();
    journal_ = source_->journal();
    if (journal_ != nullptr) context_->journal = journal_->name();
    context_->report_fault = std::bind_front(&Runner::tell, this);
  }

  ~Runner() {
    // They refer to the context.
    for (Link& link : links_) link.stage.reset();
  }

  PipelineReport run() {
    for (Link& link : links_) {
      link.naming_errors([&] { link.stage->start(*context_); });
      context_->operations.push_back(link.operation);
      if (journal_ != nullptr && link.stage->needs_events_again()) journal_->hold_done_records();
    }
    std::vector<std::future<void>> helpers(thread_count(run_) - 1);
    for (std::future<void>& helper : helpers) helper = std::async(std::launch::async, [this] { work(); });
    work();
    for (std::future<void>& helper : helpers) helper.get();
    if (failure_ && journal_ != nullptr && state_->is_lasting())
      notify(run_, "the next run takes up the events in {}; deleting that drops them", journal_->path());
    if (failure_) std::rethrow_exception(failure_);
    if (journal_ != nullptr) {
      journal_->close(nullptr);
      make_checkpoint();
    }
    source_->finish(report_, report_.stopped_by.empty() && !is_asked_to_stop());
    for (std::size_t i = 0; i < links_.size(); ++i) finish(links_[i], report_.processors[i]);
    throw_if_cancelled(run_);
    for (Link& link : links_) link.naming_errors([&] { link.stage->publish(); });
    if (journal_ != nullptr) end_journal();
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool is_asked_to_stop() const { return options_.stop != nullptr && *options_.stop; }

  [[nodiscard]] std::vector<FieldNeed> needs() const {
    std::vector<FieldNeed> all;
    std::set<std::string> provided;
    bool may_have_any = false;
    for (const Link& link : links_) {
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

  /// Tells the journal which events are done, once their effects last.
  void make_checkpoint() {
    last_checkpoint_ = RunClock::now();
    if (std::exchange(checkpoint_, done_) == done_) return;
    for (Link& link : links_) link.naming_errors([&] { link.stage->sync(); });
    journal_->note_done(done_);
  }

  void end_journal() {
    journal_->release();
    journal_->sync();
    if (const std::uint64_t left = journal_->records_held(); left > 0 && state_->is_lasting())
      notify(run_, "the next run starts with {} that this one has left in {}", counted(left, "event"),
             state_->path().native());
  }

  void follow_definitions(const Dataset& dataset) {
    DatasetDefinitions definitions(Dataset::State::of(dataset).snapshot->catalog());
    for (auto link = links_.begin(); link != links_.end(); ++link) {
      std::vector<FieldNeed> from_here;
      for (const Link& later : std::span(link, links_.end()))
        std::ranges::move(later.stage->needs(), std::back_inserter(from_here));
      definitions.narrow_to(from_here);
      link->naming_errors([&] { link->stage->follow(definitions); });
    }
    source_->add_needs(definitions.inputs());
  }

  void finish(Link& link, ProcessorReport& counts) {
    const RunClock::time_point start = RunClock::now();
    const std::size_t first_table = report_.tables.size();
    link.naming_errors([&] { link.stage->finish(report_); });
    for (ResultTable& table : std::span(report_.tables).subspan(first_table)) table.processor = link.name;
    counts.seconds += std::chrono::duration<double>(RunClock::now() - start).count();
    for (const std::string& warning : link.stage->warnings()) notify(run_, "warning: {}: {}", link.name, warning);
  }

  /// Returns false when there are no more.
  bool take_next(Journey& journey) {
    const std::scoped_lock lock(source_mutex_);
    if (has_source_ended_ || is_over_) return false;
    journey.number = batches_++;
    has_source_ended_ = true;
    journey.attempt([&] {
      throw_if_cancelled(run_);
      has_source_ended_ = !source_->next(journey.batch, is_asked_to_stop());
    });
    return true;
  }

  void work() {
    const WhileWaiting cancellable(run_);
    for (Journey journey; take_next(journey); journey = {}) {
      journey.counts.resize(links_.size());
      journey.attempt([&] { source_->read(journey.batch); });
      journey.events = journey.batch.live.size();
      for (std::size_t place = 0; place < first_stepped_; ++place) {
        if (first_stepped_ < links_.size()) journey.arrivals.push_back(journey.batch.live);
        if (links_[place].stage->pace() == Stage::Pace::kStateless) {
          journey.attempt([&] { pass(place, journey); });
          continue;
        }
        links_[place].turnstile.in_turn(journey.number, [&] {
          // No later batch may have effects after one that has failed.
          if (journey.failure) links_[place].has_seen_failure = true;
          if (links_[place].has_seen_failure) return journey.batch.live.clear();
          journey.attempt([&] {
            pass(place, journey);
            end_batch(place, journey);
          });
          links_[place].has_seen_failure = journey.failure != nullptr;
        });
      }
      if (first_stepped_ < links_.size()) journey.attempt([&] { journey.batch.make_events(); });
      last_turnstile_.in_turn(journey.number, [&] { conclude(journey); });
    }
  }

  template <typename Work>
  auto timed(std::size_t place, Journey& journey, const Work& work) {
    const RunClock::time_point start = RunClock::now();
    const bool result = links_[place].naming_errors(work);
    journey.counts[place].seconds += std::chrono::duration<double>(RunClock::now() - start).count();
    return result;
  }

  /// Returns false if the stage ends the run.
  bool pass(std::size_t place, Journey& journey) {
    EventBatch& batch = journey.batch;
    if (batch.live.empty()) return true;
    const Link& link = links_[place];
    const std::size_t first_fault = batch.faults.size();
    journey.counts[place].seen += batch.live.size();
    const bool goes_on = timed(place, journey, [&] {
      const bool result = link.stage->process(batch);
      // All entries of a tree are of one form, so there the pipeline is at fault.
      if (batch.faults.size() > first_fault && batch.records.empty())
        fail(ErrorCode::kFailed, "{}: {}", batch.place(batch.faults[first_fault].row), batch.faults[first_fault].cause);
      return result;
    });
    journey.counts[place].passed += batch.live.size();
    for (EventFault& fault : std::span(batch.faults).subspan(first_fault))
      fault.cause = fmt::format("the processor '{}': {}", link.name, fault.cause);
    return goes_on;
  }

  void end_batch(std::size_t place, Journey& journey) {
    timed(place, journey, [&] {
      links_[place].stage->end_batch(journey.batch);
      return true;
    });
  }

  void step_through(Journey& journey) {
    EventBatch& batch = journey.batch;
    for (const std::uint32_t row : journey.arrivals.emplace_back(std::move(batch.live))) {
      throw_if_cancelled(run_);
      batch.live.clear();
      batch.live.push_back(row);
      std::size_t end = first_stepped_;
      for (; end < links_.size() && !batch.live.empty(); ++end) {
        if (!pass(end, journey) && report_.stopped_by.empty()) report_.stopped_by = links_[end].name;
      }
      const bool has_passed_all = !batch.live.empty();
      batch.live = Positions(1, row);
      for (std::size_t place = first_stepped_; place < end; ++place) {
        if (links_[place].stage->pace() != Stage::Pace::kEventByEvent) continue;
        timed(place, journey, [&] {
          for_each_live(batch, false,
                        [&](std::uint32_t) { links_[place].stage->end_event(batch.events[row], has_passed_all); });
          return true;
        });
      }
      if (report_.stopped_by.empty()) continue;
      forget_after(row, journey);
      if (!batch.records.empty()) batch.last_sequence = batch.records[row].sequence;
      break;
    }
    for (std::size_t place = first_stepped_; place < links_.size(); ++place) end_batch(place, journey);
  }

  /// Stateless stages have run ahead, which must not show.
  void forget_after(std::uint32_t row, Journey& journey) const {
    const auto count_at = [&](std::size_t place) {
      return std::ranges::upper_bound(journey.arrivals[place], row) - journey.arrivals[place].begin();
    };
    journey.events = count_at(0);
    for (std::size_t place = 0; place < first_stepped_; ++place) {
      journey.counts[place].seen = count_at(place);
      journey.counts[place].passed = count_at(place + 1);
    }
    std::erase_if(journey.batch.faults, [&](const EventFault& fault) { return fault.row > row; });
  }

  void conclude(Journey& journey) {
    if (is_over_) return;
    journey.attempt([&] {
      if (first_stepped_ < links_.size()) step_through(journey);
      order_faults(journey.batch.faults);
      for (const EventFault& fault : journey.batch.faults) tell(journey.batch.place(fault.row), fault.cause);
      done_ = std::max(done_, journey.batch.last_sequence);
      if (journal_ != nullptr && RunClock::now() - last_checkpoint_ >= kBetweenCheckpoints) make_checkpoint();
    });
    failure_ = journey.failure;
    is_over_ = failure_ || !report_.stopped_by.empty();
    report_.events += journey.events;
    for (std::size_t place = 0; place < links_.size(); ++place) {
      report_.processors[place].seen += journey.counts[place].seen;
      report_.processors[place].passed += journey.counts[place].passed;
      report_.processors[place].seconds += journey.counts[place].seconds;
    }
  }

  void tell(const std::string& place, const std::string& cause) {
    if (++report_.malformed > kFaultsAlwaysTold && RunClock::now() - last_told_ < std::chrono::seconds(1)) return;
    last_told_ = RunClock::now();
    notify(run_, "{}", printable(fmt::format("{}: {}", place, cause)));
    if (report_.malformed == kFaultsAlwaysTold) notify(run_, "from here on, only one such record a second is named");
  }

  const PipelineOptions& options_;
  RunOptions run_;
  std::vector<Link> links_;
  /// From this stage on, each event goes to the end before the next starts.
  std::size_t first_stepped_ = 0;
  std::unique_ptr<StateFolder> state_;
  std::unique_ptr<BatchSource> source_;
  /// Null unless the source has one.
  EventJournal* journal_ = nullptr;
  std::optional<StageContext> context_;

  std::mutex source_mutex_;
  std::uint64_t batches_ = 0;
  bool has_source_ended_ = false;

  /// It guards all below.
  Turnstile last_turnstile_;
  std::atomic<bool> is_over_ = false;
  std::exception_ptr failure_;
  PipelineReport report_;
  /// The last record of the journal that has been through the chain, and the last that the journal has been told of.
  std::uint64_t done_ = 0;
  std::uint64_t checkpoint_ = 0;
  RunClock::time_point last_checkpoint_;
  RunClock::time_point last_told_;
};

}  // namespace

std::string Pipeline::Plan::owner() const {
  if (!path.empty()) return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  std::string owner = std::filesystem::read_symlink("/proc/self/exe");
  for (const StagePlan& stage : stages) owner += "\n" + stage.name;
  return owner;
}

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
  const WhileWaiting cancellable(run);
  return Runner(plan, options, run).run();
}

}  // namespace skimdex
