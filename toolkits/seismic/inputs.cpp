#include "seismic/inputs.h"

#include <unistd.h>

#include "base/report.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "net/address.h"
#include "seismic/python_helper.h"
#include "sources/inputs.h"
#include "tasks/channel.h"

namespace skimdex::seismic {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kRawPieceBytes = 2 << 20;
constexpr std::size_t kSniffedBytes = 4 << 20;

bool is_wav(std::string_view start) { return start.starts_with("RIFF") && start.find("WAVE", 8) == 8; }

std::string kind_of_input(const std::string& path, bool has_channels) {
  const std::string name = lower_case(path);
  std::error_code ignored;
  if (path == "-" || fs::is_other(path, ignored)) return has_channels ? "raw" : "pairs";
  if (net::is_remote(path) || fs::is_directory(path, ignored) || !fs::exists(path, ignored)) return "dataset";
  if (name.ends_with(".jsonl")) return "jsonl";
  if (is_root_file(path)) return "root";
  const std::string start = read_part(path, 0, kSniffedBytes);
  if (start.empty() && !has_channels) fail(ErrorCode::kBadRequest, "{} is empty", path);
  if (start.starts_with(records::kStreamMagic)) return "stream";
  // miniSEED starts with a sequence number and a quality indicator.
  const bool is_seed =
      start.size() > 6 && start.find_first_not_of("0123456789") == 6 && start.find_first_of("DRQM") == 6;
  if (has_channels && !is_seed && !is_wav(start) && !name.ends_with(".sac")) return "raw";
  const bool is_text = start.find('\0') == std::string::npos;
  return (is_text && start.find('!') != std::string::npos) || start.starts_with("\xff\xfe") ? "pairs" : "obspy";
}

/// Parses samples that are separated by commas, or by blanks if there are no commas.
Buffer<double> samples_of_text(std::string_view text, const std::string& place) {
  text = trimmed(text);
  const std::string_view separators = text.find(',') == std::string_view::npos ? " \t" : ",";
  Buffer<double> samples;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    const std::string_view word = trimmed(text.substr(0, end));
    const std::optional<double> value = real_in(word);
    if (!value)
      fail(ErrorCode::kBadRequest, "{}: '{}' is not a number with a decimal point", place, word.substr(0, 40));
    samples.push_back(*value);
    text = trimmed(text.substr(std::min(end + 1, text.size())));
  }
  if (samples.empty()) fail(ErrorCode::kBadRequest, "{}: one side of the ! has no samples", place);
  return samples;
}

/// A message from skimdex/_traces.py. An empty message ends the sequence.
struct ObspyMessage {
  enum class Kind : std::uint8_t { kPiece, kFault, kFailure };
  Kind kind = Kind::kPiece;
  std::string text;
  Piece piece;
  SKIMDEX_FIELDS(kind, text, piece)
};

}  // namespace

Inputs::Inputs(const std::vector<std::string>& names, std::vector<Trace> traces, pipeline::StepReader& settings,
               const Sensors& sensors)
    : traces_(std::move(traces)), layout_(TraceLayout::of(settings, sensors)) {
  if (!traces_.empty() && std::ranges::all_of(traces_, &std::string::empty, &Trace::sensor)) {
    const std::vector<std::string> channels = sensors.names_of_channels(traces_.size());
    for (std::size_t i = 0; i < traces_.size(); ++i) traces_[i].sensor = channels[i];
  }
  for (const std::string& name : names) {
    const bool is_address = net::is_remote(name) || name.find(".skx@") != std::string::npos;
    const std::vector<std::string> paths = is_address ? std::vector{name} : sources::expand_glob(name);
    files_.insert(files_.end(), paths.begin(), paths.end());
  }
  const std::string named =
      choice_setting(settings, "input", {"auto", "raw", "obspy", "pairs", "root", "jsonl", "stream"});
  kind_ = files_.empty() ? "memory" : "";
  for (const std::string& path : files_) {
    const std::string kind = named != "auto" ? named : kind_of_input(path, !layout_.channels.empty());
    if (!kind_.empty() && kind != kind_)
      fail(ErrorCode::kBadRequest, "{} is read as {}, and {} as {}; give one kind", files_[0], kind_, path, kind);
    kind_ = kind;
    source_.emplace_back(kind, path);
  }
  if (kind_ == "raw" && layout_.channels.empty()) fail(ErrorCode::kBadRequest, "raw samples need `channels`");
  for (const char* key : {"tree", "cut"}) {
    const std::string value = settings.text(key);
    if (value.empty()) continue;
    if (kind_ != "root" && kind_ != "dataset") fail(ErrorCode::kBadRequest, "{} is for ROOT files and datasets", key);
    source_.emplace_back(key, value);
  }
  if (kind_ == "obspy" && layout_.first_time)
    fail(ErrorCode::kBadRequest, "{} has its own times, and takes no first_time", files_[0]);
  if (kind_ == "obspy" && layout_.rate_hz)
    fail(ErrorCode::kBadRequest,
         "{} would give its own rate; raw samples need `channels`, and if they look otherwise, the input raw",
         files_[0]);
}

void Inputs::read(FileRoles roles, const Visitor& visitor, const RunOptions& run, bool is_last) {
  const auto is_file = [](const std::string& path) { return path != "-" && !fs::is_other(path); };
  if (!is_last && !std::ranges::all_of(files_, is_file))
    fail(ErrorCode::kBadRequest, "a pipe cannot be read twice, as demean needs");
  bool has_chosen = layout_.branches.empty();
  const Visitor checked = [&](Piece&& piece) {
    throw_if_cancelled(run);
    // The first piece has all the sensors.
    const std::string first = has_chosen || piece.traces.empty() ? "" : piece.traces[0].sensor;
    layout_.keep_chosen(piece.traces);
    if (!std::exchange(has_chosen, true) && piece.traces.empty())
      fail(ErrorCode::kBadRequest, "{} matches no sensor, such as {}", join_some(layout_.branches), first);
    return visitor(std::move(piece));
  };
  if (kind_ == "raw") return read_raw(checked, run);
  if (kind_ == "pairs") return read_pairs(checked, run);
  if (kind_ == "obspy") return read_by_obspy(roles, checked, run);
  if (kind_ != "memory") return read_events(roles, visitor, run);
  checked({1, std::nullopt, is_last ? std::move(traces_) : std::vector(traces_)});
}

void Inputs::read_raw(const Visitor& visitor, const RunOptions& run) {
  Buffer<char> block(kRawPieceBytes + layout_.frame_bytes());
  std::size_t held = 0;
  for (const std::string& path : files_) {
    const Descriptor file = open_named_file(path);
    bool is_at_start = true;
    for (ssize_t got = 1; got != 0;) {
      throw_if_cancelled(run);
      got = ::read(file.number(), block.data() + held, block.size() - held);
      if (got < 0 && errno != EINTR) fail_errno("read", path);
      const std::string_view fresh(block.data() + held, std::max<ssize_t>(got, 0));
      if (std::exchange(is_at_start, false) && (fresh.starts_with(records::kStreamMagic) || is_wav(fresh)))
        fail(ErrorCode::kBadRequest, "{} is no raw samples, but {}", path,
             is_wav(fresh) ? "WAV, which must be a file" : "a stream; give the input stream");
      held += fresh.size();
      const std::size_t whole = held - held % layout_.frame_bytes();
      if (whole == 0) continue;
      Piece piece{1, std::nullopt, layout_.traces_in({block.data(), whole}, run), layout_.first_time.value_or(0)};
      std::shift_left(block.begin(), block.begin() + held, static_cast<std::ptrdiff_t>(whole));
      held -= whole;
      if (!visitor(std::move(piece))) return;
    }
  }
  if (held == 0) return;
  notify(run, "{} ends {} into a frame; is the number of channels right?", files_.back(), counted(held, "byte"));
  was_complete_ = false;
}

void Inputs::read_pairs(const Visitor& visitor, const RunOptions& run) const {
  if (!layout_.rate_hz) notify(run, "with no rate, it is 1 Hz, and times count samples");
  std::int64_t pairs = 0;
  for (const std::string& path : files_) {
    const std::string text = read_named_file(path);
    std::size_t number = 0;
    for (const std::string_view line : text_lines(text, path)) {
      const std::string place = fmt::format("{}, line {}", path, ++number);
      if (line.empty() || line.starts_with('#')) continue;
      if (std::ranges::count(line, '!') != 1) fail(ErrorCode::kBadRequest, "{}: one ! must part the two traces", place);
      Piece piece{++pairs, std::nullopt, {}, layout_.first_time.value_or(0)};
      const double rate_hz = layout_.rate_hz.value_or(1);
      piece.traces.push_back({"a", kFollowsOn, rate_hz, samples_of_text(line.substr(0, line.find('!')), place)});
      piece.traces.push_back({"b", kFollowsOn, rate_hz, samples_of_text(line.substr(line.find('!') + 1), place)});
      if (!visitor(std::move(piece))) return;
    }
  }
}

void Inputs::read_events(FileRoles roles, const Visitor& visitor, const RunOptions& run) {
  pipeline::StepReader settings(source_, "");
  const pipeline::SourcePlan plan = pipeline::plan_source(settings);
  layout_.needs_starts = plan.skips_events && roles == FileRoles::kOneRecording;
  const std::unique_ptr<pipeline::BatchSource> source = plan.open({layout_.needs(), {}, run});
  std::int64_t number = 0;
  for (records::EventBatch batch; source->next(batch, false); batch = {}) {
    throw_if_cancelled(run);
    source->read(batch);
    // The pieces after a lost one would get wrong times.
    if (!batch.faults.empty())
      fail(ErrorCode::kDamaged, "{}: {}", batch.place(batch.faults[0].row), batch.faults[0].cause);
    batch.make_events();
    for (const std::uint32_t row : batch.live) {
      try {
        throw_if_cancelled(run);
        if (!visitor(layout_.piece_of(batch, row, ++number, run))) return;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kDamaged) throw;
        fail(error.code(), "{}: {}", batch.place(row), error.what());
      }
    }
  }
  PipelineReport report;
  source->finish(report, true);
  was_complete_ = report.files_skipped == 0;
}

void Inputs::read_by_obspy(FileRoles roles, const Visitor& visitor, const RunOptions& run) {
  const std::unique_ptr<tasks::WorkerProcess> child = tasks::start_python({"-m", "skimdex._traces"});
  // If the child has died, the first read from its socket will show it.
  std::string request = std::to_string(static_cast<int>(roles));
  for (const std::string& path : files_) request += '\0' + path;
  std::ignore = tasks::send_message(child->socket(), request);
  while (true) {
    const std::string message = message_from(*child, run);
    if (message.empty()) return;
    auto word = decode<ObspyMessage>(message);
    if (word.kind == ObspyMessage::Kind::kFailure) fail(ErrorCode::kFailed, "{}", word.text);
    if (word.kind == ObspyMessage::Kind::kPiece && !visitor(std::move(word.piece))) return;
    if (word.kind == ObspyMessage::Kind::kFault) {
      notify(run, "warning: {}", word.text);
      was_complete_ = false;
    }
  }
}

}  // namespace skimdex::seismic
