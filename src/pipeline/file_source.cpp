// JSON Lines, CSV and stream files, one after the other.
#include <poll.h>
#include <unistd.h>

#include "base/report.h"
#include "base/scratch_file.h"
#include "dataset/inputs.h"
#include "pipeline/inbox.h"
#include "pipeline/record_source.h"
#include "pipeline/stream_index.h"

namespace skimdex {
namespace {

/// Its events then stay in the CPU's cache.
constexpr std::size_t kBatchBytes = 64 << 10;

struct FileSettings {
  std::vector<std::string> patterns;
  std::optional<Encoding> encoding;
  std::vector<std::string> id_names;
  CsvReading csv;
};

std::vector<std::string> files_named(const std::vector<std::string>& patterns) {
  std::vector<std::string> files;
  for (const std::string& pattern : patterns) {
    std::vector<std::string> found = paths_named(pattern);
    std::erase_if(found,
                  [&](const std::string& path) { return path != pattern && path.ends_with(kStreamIndexSuffix); });
    if (found.empty()) fail(ErrorCode::kBadRequest, "{} matches only the indexes of streams", pattern);
    for (std::string& path : found) {
      if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
        fail(ErrorCode::kBadRequest, "{0} is a folder; name its files, as in {0}/*", path);
      if (is_root_file(path)) fail(ErrorCode::kBadRequest, "{} is a ROOT file; read it with `root:`", path);
      files.push_back(std::move(path));
    }
  }
  return files;
}

class FileSource final : public RecordSource {
 public:
  FileSource(const FileSettings& settings, const SourceRequest& request)
      : RecordSource(settings.id_names, request, settings.csv),
        encoding_(settings.encoding),
        files_(files_named(settings.patterns)),
        run_(request.run) {}

  [[nodiscard]] std::vector<std::string> files() const override { return files_; }

  bool next(EventBatch& batch, bool is_stopping) override {
    if (is_stopping || number_ == files_.size()) return false;
    const std::string& path = files_[number_];
    const bool has_index =
        encoding_ == Encoding::kStream && !choice().ranges().empty() && std::filesystem::is_regular_file(path);
    if (!(has_index ? take_chosen(path, batch.records) : take_block(path, batch.records)))
      report_progress(run_, "reading", ++number_, files_.size());
    return true;
  }

 private:
  /// Both return false at the end of the file.
  bool take_block(const std::string& path, std::vector<RawRecord>& records) {
    if (!splitter_) {
      file_ = open_named_file(path);
      splitter_.emplace(path == "-" ? "the standard input" : path, encoding_);
    }
    if (pollfd input{file_.number(), POLLIN}; file_.number() >= 0 && ::poll(&input, 1, kSourceTick.count()) <= 0)
      return true;
    const ssize_t got = ::read(file_.number(), block_.data(), block_.size());
    if (got < 0) fail_errno("read", path);
    splitter_->feed({block_.data(), static_cast<std::size_t>(got)}, records);
    if (got > 0 && !splitter_->is_lost()) return true;
    splitter_->finish(records);
    splitter_.reset();
    return false;
  }

  bool take_chosen(const std::string& path, std::vector<RawRecord>& records) {
    if (!found_) {
      records = std::move(found_.emplace(find_frames(path, choice(), run_)).faults);
      taken_ = 0;
    }
    const std::vector<FramePlace>& frames = found_->frames;
    for (std::uint64_t bytes = 0; taken_ < frames.size() && bytes < kBatchBytes;) {
      FramePlace span = frames[taken_++];
      while (taken_ < frames.size() && frames[taken_].position == span.position + span.size && span.size < kBatchBytes)
        span.size += frames[taken_++].size;
      Splitter splitter(path, Encoding::kStream, span.position);
      splitter.feed(read_part(path, span.position, span.size), records);
      splitter.finish(records);
      bytes += span.size;
    }
    if (taken_ < frames.size()) return true;
    found_.reset();
    return false;
  }

  std::optional<Encoding> encoding_;
  std::vector<std::string> files_;
  const RunOptions& run_;
  std::size_t number_ = 0;
  Descriptor file_;
  Buffer<char> block_{kBatchBytes};
  std::optional<Splitter> splitter_;
  std::optional<FoundFrames> found_;
  std::size_t taken_ = 0;
};

}  // namespace

SourcePlan plan_file_source(const std::string& kind, StepReader& settings) {
  FileSettings files;
  for (const std::string& pattern : settings.all(kind)) files.patterns.push_back(settings.resolved(pattern));
  files.id_names = settings.list("id");
  if (kind != "jsonl") files.encoding = kind == "csv" ? Encoding::kCsv : Encoding::kStream;
  if (kind == "csv") {
    files.csv.texts = settings.list("texts");
    files.csv.has_decimal_comma = settings.flag("decimal_comma");
  }
  return {[files](const SourceRequest& request) { return std::make_unique<FileSource>(files, request); }};
}

}  // namespace skimdex
