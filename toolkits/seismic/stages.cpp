#include "seismic/stages.h"

#include "base/report.h"
#include "seismic/event_windows.h"
#include "seismic/resampling.h"
#include "seismic/station_files.h"
#include "seismic/tags.h"

namespace skimdex::seismic {
namespace {

/// Reads the pieces of a recording from another source, and emits the detected tremors as events.
class TremorSource final : public pipeline::BatchSource {
 public:
  TremorSource(std::unique_ptr<pipeline::BatchSource> pieces, TraceLayout layout, const DetectOptions& options,
               const RunOptions& run)
      : pieces_(std::move(pieces)), layout_(std::move(layout)), finder_(options, run), run_(run) {}

  [[nodiscard]] std::vector<std::string> files() const override { return pieces_->files(); }
  [[nodiscard]] bool reads_pipe() const override { return pieces_->reads_pipe(); }
  pipeline::EventJournal* journal() override { return pieces_->journal(); }

  bool next(records::EventBatch& batch, bool is_stopping) override {
    if (has_ended_) return false;
    records::EventBatch own;
    has_ended_ = !pieces_->next(own, is_stopping);
    pieces_->read(own);
    own.make_events();
    if (!own.faults.empty()) end_before(own.faults[0], own);
    // A tremor takes the journal sequence number of the piece that completes it.
    const auto give = [&](const std::vector<EventWindow>& tremors, const records::RawRecord& piece) {
      for (const EventWindow& tremor : tremors) {
        batch.events.push_back(event_of(tremor));
        batch.records.push_back({origin_, static_cast<std::uint64_t>(tremor.event), "", "", piece.arrival,
                                 piece.sequence, piece.is_repeat});
      }
    };
    const records::RawRecord no_piece;
    pipeline::for_each_live(own, false, [&](std::uint32_t row) {
      give(finder_.feed(layout_.piece_of(own, row, ++seen_, run_)), own.records.empty() ? no_piece : own.records[row]);
    });
    if (has_ended_ && seen_ > 0) give(finder_.finish(), no_piece);
    batch.complete_until = own.complete_until;
    batch.last_sequence = own.last_sequence;
    batch.reset_rows(batch.events.size());
    return true;
  }

  void finish(PipelineReport& report, bool has_ended) override {
    pieces_->finish(report, has_ended && !has_lost_piece_);
    report.malformed += has_lost_piece_ ? 1 : 0;
    report.events = report.processors[0].seen = seen_;
  }

 private:
  /// Ends the run at a malformed piece. Later pieces would get wrong times, but earlier tremors are valid.
  void end_before(const records::EventFault& fault, records::EventBatch& own) {
    own.live.resize(std::ranges::lower_bound(own.live, fault.row) - own.live.begin());
    // A journal keeps the pieces after it for the next run, which must not fail at this one again.
    if (!own.records.empty()) own.last_sequence = own.records[fault.row].sequence;
    if (seen_ == 0 && own.live.empty() && journal() == nullptr)
      fail(ErrorCode::kDamaged, "{}: {}", own.place(fault.row), fault.cause);
    notify(run_, "{}: {}; the run ends there", own.place(fault.row), fault.cause);
    has_ended_ = has_lost_piece_ = true;
  }

  std::unique_ptr<pipeline::BatchSource> pieces_;
  TraceLayout layout_;
  TremorFinder finder_;
  const RunOptions& run_;
  std::shared_ptr<const records::RecordOrigin> origin_ =
      std::make_shared<records::RecordOrigin>(records::RecordOrigin{"the tremors", records::Encoding::kCustom});
  std::int64_t seen_ = 0;
  bool has_ended_ = false;
  bool has_lost_piece_ = false;
};

class DetectStage final : public pipeline::Stage {
 public:
  DetectStage(TraceLayout layout, DetectOptions options) : layout_(std::move(layout)), options_(std::move(options)) {}

  [[nodiscard]] Ordering ordering() const override { return Ordering::kStateless; }
  [[nodiscard]] std::vector<pipeline::FieldNeed> needs() const override { return layout_.needs(); }
  [[nodiscard]] std::optional<std::vector<std::string>> provides() const override { return std::nullopt; }
  [[nodiscard]] bool replaces_events() const override { return true; }
  [[nodiscard]] bool needs_events_again() const override { return true; }

  std::unique_ptr<pipeline::BatchSource> replace_events(std::unique_ptr<pipeline::BatchSource> source,
                                                        bool skips_events, const RunOptions& run) override {
    layout_.needs_starts = skips_events;
    return std::make_unique<TremorSource>(std::move(source), layout_, options_, run);
  }

  bool process(records::EventBatch& /*batch*/) override { return true; }

 private:
  TraceLayout layout_;
  DetectOptions options_;
};

class TdoaStage final : public pipeline::Stage {
 public:
  explicit TdoaStage(pipeline::StepReader& settings)
      : options_(TdoaOptions::of(settings, "tdoa", read_sensors(settings, {}))),
        layout_(TraceLayout::of(settings, options_.sensors)),
        window_options_(WindowOptions::of(settings)),
        rate_hz_(positive_setting(settings, "resample")),
        tagger_(options_, settings, {}) {}

  [[nodiscard]] Ordering ordering() const override { return Ordering::kStateless; }
  [[nodiscard]] std::vector<pipeline::FieldNeed> needs() const override { return layout_.needs(); }
  [[nodiscard]] std::optional<std::vector<std::string>> provides() const override { return std::nullopt; }

  void start(pipeline::StageContext& context) override { run_ = &context.run; }

  bool process(records::EventBatch& batch) override {
    batch.make_events();
    pipeline::for_each_live(batch, true, [&](std::uint32_t row) {
      WindowCutter cutter(window_options_, *run_);
      cutter.add(layout_.piece_of(batch, row, 0, *run_));
      EventWindow window = cutter.finish();
      if (rate_hz_) resample(window, *rate_hz_, *run_);
      tagger_.tag(measure(window, options_, *run_), window, batch.events[row]);
    });
    return true;
  }

 private:
  TdoaOptions options_;
  TraceLayout layout_;
  WindowOptions window_options_;
  std::optional<double> rate_hz_;
  Tagger tagger_;
  const RunOptions* run_ = nullptr;
};

}  // namespace

pipeline::StagePlan plan_seismic_stage(const std::string& kind, pipeline::StepReader& settings) {
  if (kind == "tdoa") return {kind, [stage = TdoaStage(settings)] { return std::make_unique<TdoaStage>(stage); }};
  TraceLayout layout = TraceLayout::of(settings, read_stations(settings).sensors);
  return {kind, [stage = DetectStage(std::move(layout), DetectOptions::of(settings, kind))] {
            return std::make_unique<DetectStage>(stage);
          }};
}

}  // namespace skimdex::seismic
