// Writes events as JSON Lines, CSV or a stream, to a file, a socket or stdout.
#include <fcntl.h>
#include <unistd.h>

#include "base/report.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "output/file_format.h"
#include "pipeline/csv_rows.h"
#include "pipeline/envelope.h"
#include "pipeline/sockets.h"
#include "pipeline/stage.h"
#include "pipeline/stream_index.h"
#include "records/json.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kMaxUnwrittenBytes = 256 << 10;

struct WriterSettings {
  std::string target;
  std::optional<records::Endpoint> socket;
  output::FileFormat format = output::FileFormat::kJsonLines;
  bool appends = false;
  /// The fields to write. An empty list means all fields.
  std::vector<std::string> fields;
  std::vector<std::string> id_names;

  [[nodiscard]] bool is_stream() const { return format == output::FileFormat::kStream; }
};

std::uint64_t end_of_whole_lines(const std::string& path, std::uint64_t size) {
  while (size > 0) {
    const std::uint64_t start = size - std::min<std::uint64_t>(size, kMaxUnwrittenBytes);
    const std::size_t last = read_part(path, start, size - start).rfind('\n');
    if (last != std::string::npos) return start + last + 1;
    size = start;
  }
  return 0;
}

class RecordWriter final : public Stage {
 public:
  explicit RecordWriter(WriterSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] bool writes_to_stdout() const override { return settings_.target == "-"; }
  [[nodiscard]] bool needs_events_again() const override { return draft_.has_value(); }

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all;
    if (settings_.fields.empty()) all.push_back(FieldNeed::of("*"));
    std::ranges::transform(settings_.fields, std::back_inserter(all), FieldNeed::of);
    std::ranges::transform(settings_.id_names, std::back_inserter(all), FieldNeed::of);
    return all;
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    if (has_lost_payloads_) all.emplace_back("raw bytes and payloads are left out; only a stream holds them");
    for (const std::string& name : has_written_ ? unseen_ : std::vector<std::string>())
      all.push_back(fmt::format("no event had the field '{}'", name));
    return all;
  }

  void start(StageContext& context) override {
    if (context.dataset != nullptr && settings_.id_names.empty())
      settings_.id_names = context.dataset->dataset.info().ids;
    std::ranges::remove_copy_if(settings_.fields, std::back_inserter(unseen_),
                                [](const std::string& name) { return FieldNeed::of(name).is_glob; });
    if (settings_.is_stream()) unwritten_ = records::kStreamMagic;
    if (settings_.format == output::FileFormat::kCsv) start_csv(context);
    if (settings_.socket) {
      file_ = connect_to(*settings_.socket);
    } else if (writes_to_stdout()) {
      file_ = Descriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    } else {
      context.claim_output(settings_.target, settings_.appends);
      settings_.appends
          ? open_to_append(context.run)
          : void(file_ = open_file(draft_.emplace(settings_.target, context.force).path(), O_WRONLY | O_CREAT));
    }
  }

  bool process(records::EventBatch& batch) override {
    batch.make_events();
    for_each_live(batch, true, [&](std::uint32_t row) {
      if (!draft_ && !batch.records.empty() && batch.records[row].is_repeat) return;
      Event& event = batch.events[row];
      if (settings_.is_stream() && !settings_.id_names.empty()) event.id = settings_.id_names;
      settings_.fields.empty() ? add(event) : add(with_fields(event, fields_and_ids(event)));
      if (unwritten_.size() >= kMaxUnwrittenBytes) flush();
    });
    return true;
  }

  void end_batch(const records::EventBatch& /*batch*/) override {
    if (!draft_) flush();
  }

  void sync() override {
    if (settings_.appends && ::fsync(file_.number()) != 0) fail_errno("sync", settings_.target);
  }

  void finish(PipelineReport& /*report*/) override {
    if (csv_) {
      csv_->finish([&](std::string_view text) {
        unwritten_ = text;
        flush();
      });
    }
    flush();
    sync();
  }

  void publish() override {
    if (draft_) draft_->publish();
  }

 private:
  /// Rows that are written at once need their columns listed. Otherwise they are spooled until all columns are known.
  void start_csv(const StageContext& context) {
    const bool is_file = !settings_.socket && !writes_to_stdout();
    const bool has_columns = !settings_.fields.empty() && unseen_.size() == settings_.fields.size();
    if (!settings_.appends && (is_file || !(context.is_live || (context.reads_pipe && has_columns)))) {
      csv_.emplace(std::filesystem::temp_directory_path());
      return;
    }
    if (!has_columns)
      fail(ErrorCode::kBadRequest,
           "CSV that grows as events come needs its columns listed under `fields`, with no globs");
    unwritten_ = csv_header_of(settings_.fields);
  }

  [[nodiscard]] std::vector<std::string> fields_and_ids(const Event& event) const {
    std::vector<std::string> names = settings_.fields;
    if (settings_.is_stream()) names.insert(names.end(), event.id.begin(), event.id.end());
    return names;
  }

  void add(const Event& event) {
    has_written_ = true;
    std::erase_if(unseen_, [&](const std::string& name) { return event.find(name) != nullptr; });
    if (settings_.is_stream()) return records::append_frame(envelope_of(event), unwritten_);
    has_lost_payloads_ |= !event.raw.empty() || !event.payloads.empty();
    if (csv_) return csv_->add(event);
    if (settings_.format == output::FileFormat::kCsv) return append_csv_row(event, settings_.fields, unwritten_);
    unwritten_.append(records::to_json(event)).append("\n");
  }

  void flush() {
    settings_.socket ? send_all(file_, unwritten_, settings_.target) : write_all(file_, unwritten_, settings_.target);
    unwritten_.clear();
  }

  /// Opens the file for appending. A killed writer may have left a partial event, which must not corrupt the next.
  void open_to_append(const RunOptions& run) {
    const std::string& path = settings_.target;
    file_ = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
    if (!try_lock(file_)) fail(ErrorCode::kFailed, "another run is adding to {}", path);
    const std::uint64_t size = std::filesystem::file_size(path);
    if (size == 0) return sync_path(std::filesystem::absolute(path).parent_path());
    if (!settings_.is_stream()) {
      if (read_part(path, 0, records::kStreamMagic.size()) == records::kStreamMagic)
        fail(ErrorCode::kBadRequest, "{} is a stream file", path);
      if (read_part(path, 0, unwritten_.size()) != unwritten_)
        fail(ErrorCode::kBadRequest, "{} has another header than {}", path, trimmed(unwritten_));
      // Half a row of CSV could pass for a whole one, and half a line of JSON cannot.
      unwritten_ = settings_.format == output::FileFormat::kCsv || read_part(path, size - 1, 1) == "\n" ? "" : "\n";
      if (settings_.format != output::FileFormat::kCsv) return;
    }
    const std::uint64_t end = settings_.is_stream() ? end_of_whole_frames(path) : end_of_whole_lines(path, size);
    if (end > 0) unwritten_.clear();
    if (end == size) return;
    // A corrupt frame size looks the same and may hide whole events, so the tail is saved before it is cut off.
    const std::string aside = fmt::format("{}.{}.torn", path, end);
    write_all(open_file(aside, O_WRONLY | O_CREAT | O_APPEND), read_part(path, end, size - end), aside);
    sync_path(aside);
    std::filesystem::resize_file(path, end);
    notify(run, "warning: {} ended within an event, or has a damaged size; its last {} are now in {}", path,
           counted(size - end, "byte"), aside);
  }

  WriterSettings settings_;
  std::optional<output::Draft> draft_;
  std::optional<CsvSpool> csv_;
  Descriptor file_;
  std::string unwritten_;
  std::vector<std::string> unseen_;
  bool has_written_ = false;
  bool has_lost_payloads_ = false;
};

std::string format_for(const std::string& target) {
  const std::optional<output::FileFormat> named = output::format_by_extension(target);
  if (target.starts_with("tcp://") || named == output::FileFormat::kStream) return "stream";
  if (target == "-" || named == output::FileFormat::kJsonLines) return "jsonl";
  if (named == output::FileFormat::kCsv) return "csv";
  if (named == output::FileFormat::kRoot) return "root";
  fail(ErrorCode::kBadRequest,
       "{} ends in none of .root, .skxs, .jsonl and .csv; give its `format`, or use tcp://HOST:PORT", target);
}

}  // namespace

StagePlan plan_writer(StepReader& settings) {
  const std::string typed = settings.required("write");
  const std::string named = settings.text("format");
  const std::string format = named.empty() ? format_for(typed) : named;
  WriterSettings writer;
  writer.target = settings.resolved(typed);
  if (typed.starts_with("tcp://")) writer.socket = tcp_endpoint(typed);
  const bool is_file = !writer.socket && typed != "-";
  if (format == "root" && is_file) return {"write " + typed, plan_root_writer(writer.target, settings).make};
  if (format != "stream" && format != "jsonl" && format != "csv")
    fail(ErrorCode::kBadRequest, "the format is stream, jsonl or csv, or for a file also root, and not {}", format);
  writer.format = format == "stream" ? output::FileFormat::kStream
                  : format == "csv"  ? output::FileFormat::kCsv
                                     : output::FileFormat::kJsonLines;
  if (is_file) output::require_matching_extension(typed, writer.format);
  writer.appends = is_file && settings.flag("append");
  writer.fields = settings.list("fields");
  if (writer.is_stream()) writer.id_names = settings.list("id");
  return {"write " + typed, [writer] { return std::make_unique<RecordWriter>(writer); }};
}

}  // namespace skimdex::pipeline
