#include "skim/part_batch.h"

#include "base/text.h"
#include "skim/skim_writer.h"

namespace skimdex::skim {
namespace {

namespace fs = std::filesystem;

/// A part's size is known only once it is written. Parts aim at this fraction of the limit.
constexpr double kTargetFill = 0.9;
/// A part below this fraction is written again with more events, up to kMaxTriesToGrow times.
constexpr double kMinFill = 0.6;
constexpr int kMaxTriesToGrow = 3;
/// Bounds the parts that are written at once, which are what a kill loses.
constexpr std::size_t kPartsForEachWorker = 2;
constexpr std::size_t kMaxBytesOfStem = 100;

/// The list that says that all parts of a batch have been written.
constexpr std::string_view kLastList = "done";

/// A batch lists its parts in rounds. Each list is written once, and continues where the one before it ends.
class PartWriter {
 public:
  PartWriter(const PartBatch& batch, SkimPlan& plan, execute::Executor& executor)
      : batch_(batch),
        plan_(plan),
        executor_(executor),
        folder_(batch.job, executor.snapshot()),
        chosen_(executor.snapshot()),
        parts_at_once_(kPartsForEachWorker * executor.workers().capacity()) {}

  PartBatch::Answer write() && {
    plan_.use_sources(batch_.census.sources_in(batch_.share, executor_.snapshot(), batch_.cut));
    require_unchanged(executor_, plan_.sources(), batch_.share);
    while (take_next_list()) {
    }
    const std::optional<PartsRecord> last = folder_.find_list(list_name(kLastList));
    if (last &&
        std::ranges::all_of(parts_, [&](const OutputPart& part) { return folder_.size_of(part).has_value(); })) {
      answer_.parts_found = parts_.size();
      answer_.total.events = last->events;
    } else {
      choose_events();
      write_parts();
      folder_.add_list(list_name(kLastList), {.events = answer_.total.events});
    }
    for (const OutputPart& part : parts_) {
      const std::optional<std::uint64_t> size = folder_.size_of(part);
      if (!size) fail(ErrorCode::kFailed, "{} was deleted while the skim ran; run it again", folder_.path_of(part));
      answer_.total.bytes_written += *size;
      answer_.parts.push_back(part.name);
    }
    return std::move(answer_);
  }

 private:
  [[nodiscard]] std::string list_name(const auto& round) const { return fmt::format("{}-{}", batch_.number, round); }

  /// Returns false if the folder has no further list.
  bool take_next_list() {
    const std::optional<PartsRecord> list = folder_.find_list(list_name(rounds_));
    if (!list) return false;
    parts_.insert(parts_.end(), list->parts.begin(), list->parts.end());
    ++rounds_;
    return true;
  }

  /// Returns false if a rival has listed the next parts first. Those are then taken, and written if they are missing.
  bool list(std::span<const OutputPart> parts) {
    const std::size_t listed = parts_.size();
    if (folder_.add_list(list_name(rounds_), {.parts = {parts.begin(), parts.end()}})) {
      parts_.insert(parts_.end(), parts.begin(), parts.end());
      ++rounds_;
      return true;
    }
    take_next_list();
    write_missing(std::span(parts_).subspan(listed));
    return false;
  }

  void choose_events() {
    query::EventSet dropped(executor_.snapshot());
    for (const query::EventRange& events : batch_.dropped) dropped.add(events);
    executor_.restrict_to(batch_.share.events);
    executor_.for_each_match(batch_.cut,
                             dropped.without_members([&](const query::Matches& matches) { chosen_.add(matches); }));
    // After a kill, the cut then need not read the files again.
    executor_.cache().flush();
    answer_.total.events = chosen_.size();
  }

  void write_parts() {
    write_missing(parts_);
    if (batch_.max_bytes > 0) return write_further();
    if (rounds_ == 0 &&
        list(batch_.only_part.empty() ? parts_by_file() : std::vector{OutputPart{batch_.only_part, batch_.share}}))
      write_missing(parts_);
  }

  /// Writes those of the listed `parts` that do not exist yet.
  void write_missing(std::span<const OutputPart> parts) {
    std::vector<OutputPart> missing;
    std::ranges::copy_if(parts, std::back_inserter(missing),
                         [&](const OutputPart& part) { return !folder_.size_of(part); });
    answer_.parts_found += parts.size() - missing.size();
    for (std::size_t first = 0; first < missing.size(); first += parts_at_once_) {
      const auto some = std::span(missing).subspan(first, std::min(parts_at_once_, missing.size() - first));
      publish(some, draft(some));
    }
  }

  [[nodiscard]] std::vector<OutputPart> parts_by_file() const {
    std::vector<OutputPart> parts;
    for (const SkimSource& source : plan_.sources()) {
      const std::uint64_t number = source.number;
      const bool is_owned = number >= batch_.share.files.begin && number < batch_.share.files.end;
      const std::string stem = fs::path(source.source.address).stem();
      // A shard may have only some of the file's events.
      const auto within_share = [&](std::uint64_t position) {
        return std::clamp(position, batch_.share.events.begin, batch_.share.events.end);
      };
      parts.push_back(
          {fmt::format("{}{:06}-{}.root", batch_.job.prefix(), number, stem.size() > kMaxBytesOfStem ? "part" : stem),
           {{within_share(source.positions.begin), within_share(source.positions.end)},
            {number, is_owned ? number + 1 : number}}});
    }
    return parts;
  }

  /// Writes into the scratch folder, under the parts' own names.
  std::vector<SkimReport> draft(std::span<const OutputPart> parts) {
    std::vector<SkimWriter::Target> targets;
    for (const OutputPart& part : parts)
      targets.push_back({folder_.scratch() / part.name, part.share, &batch_.selection});
    SkimWriter writer(executor_, plan_, std::move(targets), batch_.job.drafts().value_or(""), true);
    for (std::size_t i = 0; i < parts.size(); ++i) chosen_.for_each(writer.adding_to(i), parts[i].share.events);
    std::vector<SkimReport> reports = writer.commit();
    answer_.total.bytes_read += reports[0].bytes_read;
    return reports;
  }

  void publish(std::span<const OutputPart> parts, std::span<const SkimReport> reports) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      folder_.publish(parts[i]);
      answer_.total.events_from_cache += reports[i].events_from_cache;
    }
  }

  [[nodiscard]] bool is_last(const OutputPart& part) const { return part.share.events.end == batch_.share.events.end; }

  /// Returns up to `count` parts of `events` events, after the listed ones. Side trees go with a file's first entry.
  [[nodiscard]] std::vector<OutputPart> next_parts(std::uint64_t events, std::size_t count) const {
    const query::DatasetShare& share = batch_.share;
    std::vector<OutputPart> parts;
    query::DatasetShare last =
        parts_.empty() ? query::DatasetShare{{0, share.events.begin}, {0, share.files.begin}} : parts_.back().share;
    do {
      const std::optional<std::uint64_t> end = chosen_.position_after(last.events.end, events);
      last = {{last.events.end, end.value_or(share.events.end)},
              {last.files.end, end ? executor_.snapshot().first_file_from(*end) : share.files.end}};
      parts.push_back({fmt::format("{}{:06}.root", batch_.stem, parts_.size() + parts.size()), last});
    } while (parts.size() < count && !is_last(parts.back()));
    return parts;
  }

  void write_further() {
    const std::uint64_t max_bytes = batch_.max_bytes;
    const auto events_to_fill = [&](std::uint64_t events, std::uint64_t bytes) {
      const double fitting = static_cast<double>(events) * kTargetFill * static_cast<double>(max_bytes) /
                             static_cast<double>(std::max<std::uint64_t>(bytes, 1));
      return static_cast<std::uint64_t>(std::clamp(fitting, 1.0, 0x1p62));
    };
    std::uint64_t events = events_to_fill(executor_.snapshot().events(), executor_.snapshot().source_bytes());
    std::size_t count = 1;
    int tries = 0;
    while (parts_.empty() || !is_last(parts_.back())) {
      const std::vector<OutputPart> parts = next_parts(events, count);
      const std::vector<SkimReport> reports = draft(parts);
      std::size_t good = 0;
      for (; good < parts.size(); ++good) {
        const SkimReport& report = reports[good];
        events = events_to_fill(report.events, report.bytes_written);
        if (report.bytes_written > max_bytes && report.events <= 1) {
          fail(ErrorCode::kBadRequest, "a part with {} and its side trees takes {} bytes; split at a larger size",
               counted(report.events, "event"), report.bytes_written);
        }
        const bool is_small = static_cast<double>(report.bytes_written) < kMinFill * static_cast<double>(max_bytes);
        const bool may_grow = !is_last(parts[good]) && events > report.events && tries < kMaxTriesToGrow;
        if (report.bytes_written > max_bytes || (is_small && may_grow)) break;
        tries = 0;
      }
      tries += good < parts.size() ? 1 : 0;
      count = good == parts.size() ? parts_at_once_ : 1;
      if (good > 0 && list(std::span(parts).first(good))) publish(std::span(parts).first(good), reports);
    }
  }

  const PartBatch& batch_;
  SkimPlan& plan_;
  execute::Executor& executor_;
  PartsFolder folder_;
  query::EventSet chosen_;
  std::size_t parts_at_once_;
  /// The parts of the lists so far, and the number of those lists.
  std::vector<OutputPart> parts_;
  std::uint64_t rounds_ = 0;
  PartBatch::Answer answer_;
};

}  // namespace

PartBatch::Answer write_batch(const PartBatch& batch, SkimPlan& plan, execute::Executor& executor) {
  return PartWriter(batch, plan, executor).write();
}

PartBatch::Answer write_batch(const PartBatch& batch, execute::Executor& executor) {
  executor.accept_versions();
  SkimPlan plan(executor, batch.census, batch.options, batch.options.output, batch.purpose());
  PartBatch::Answer answer = write_batch(batch, plan, executor);
  answer.total.bytes_read += executor.bytes_read();
  answer.findings = plan.findings();
  return answer;
}

}  // namespace skimdex::skim
