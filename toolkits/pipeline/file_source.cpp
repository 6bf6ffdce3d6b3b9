// Reads JSON, CSV and stream files, one after the other.
#include "base/report.h"
#include "base/scratch_file.h"
#include "pipeline/record_source.h"
#include "pipeline/stream_index.h"
#include "sources/inputs.h"
#include "tables/table_file.h"

namespace skimdex::pipeline {
namespace {

/// A batch of this size stays in the CPU cache.
constexpr std::size_t kBatchBytes = 64 << 10;

struct FileSettings {
  std::vector<std::string> patterns;
  std::optional<tables::TableFormat> form;
  RecordSettings records;
};

std::vector<std::string> files_named(const std::vector<std::string>& patterns) {
  std::vector<std::string> files;
  for (const std::string& pattern : patterns) {
    std::vector<std::string> found = sources::expand_glob(pattern);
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
  FileSource(const FileSettings& settings, const SourceRequest& request, std::vector<tables::TableFile> files)
      : RecordSource(settings.records, request,
                     std::ranges::all_of(files, &tables::TableFile::is_pipe)
                         ? ReadAgain()
                         : std::bind_front(&FileSource::read_again, this)),
        is_of_streams_(settings.form == tables::TableFormat::kStream),
        files_(std::move(files)),
        run_(request.run) {}

  [[nodiscard]] bool reads_pipe() const override { return std::ranges::any_of(files_, &tables::TableFile::is_pipe); }

  [[nodiscard]] std::vector<std::string> files() const override {
    std::vector<std::string> paths;
    std::ranges::transform(files_, std::back_inserter(paths), &tables::TableFile::path);
    return paths;
  }

  bool next(records::EventBatch& batch, bool is_stopping) override {
    if (is_stopping || number_ == files_.size()) return false;
    const tables::TableFile& file = files_[number_];
    const bool has_index =
        is_of_streams_ && !id_filter().ranges().empty() && std::filesystem::is_regular_file(file.path());
    if (!(has_index ? read_indexed_frames(file.path(), batch.records) : read_records_in_order(file, batch.records)))
      report_progress(run_, "reading", ++number_, files_.size());
    return true;
  }

 private:
  void read_again(const tables::TableDecoder::RecordVisitor& visitor) const {
    for (const tables::TableFile& file : files_) {
      if (!file.is_pipe()) read_ignoring_errors([&] { return file.open(table_options()); }, visitor);
    }
  }

  /// This function and the next return false at the end of the file.
  bool read_records_in_order(const tables::TableFile& file, std::vector<records::RawRecord>& records) {
    if (!reader_) reader_.emplace(file.open(table_options()));
    const bool has_more = reader_->next(records);
    has_given_records_ |= !records.empty();
    if (has_more) return true;
    if (!std::exchange(has_given_records_, false) && !file.is_pipe())
      notify(run_, "warning: {} holds no events", file.path());
    reader_.reset();
    return false;
  }

  bool read_indexed_frames(const std::string& path, std::vector<records::RawRecord>& records) {
    if (!found_) {
      records = std::move(found_.emplace(find_frames(path, id_filter(), run_)).faults);
      taken_ = 0;
    }
    const std::vector<FrameExtent>& frames = found_->frames;
    for (std::uint64_t bytes = 0; taken_ < frames.size() && bytes < kBatchBytes;) {
      FrameExtent span = frames[taken_++];
      while (taken_ < frames.size() && frames[taken_].position == span.position + span.size && span.size < kBatchBytes)
        span.size += frames[taken_++].size;
      records::Splitter splitter(path, records::Encoding::kStream, span.position);
      splitter.feed(read_part(path, span.position, span.size), records);
      splitter.finish(records);
      bytes += span.size;
    }
    if (taken_ < frames.size()) return true;
    found_.reset();
    return false;
  }

  bool is_of_streams_;
  std::vector<tables::TableFile> files_;
  const RunOptions& run_;
  std::size_t number_ = 0;
  std::optional<tables::TableReader> reader_;
  bool has_given_records_ = false;
  std::optional<FoundFrames> found_;
  std::size_t taken_ = 0;
};

}  // namespace

SourcePlan plan_file_source(const std::string& kind, StepReader& settings) {
  FileSettings files;
  for (const std::string& pattern : settings.all(kind)) files.patterns.push_back(settings.resolved(pattern));
  if (kind != "table")
    files.form = kind == "csv"     ? tables::TableFormat::kCsv
                 : kind == "jsonl" ? tables::TableFormat::kJson
                                   : tables::TableFormat::kStream;
  files.records = kind == "stream" ? RecordSettings{settings.list("id")} : RecordSettings::of(settings, true);
  return {[files](const SourceRequest& request) {
    std::vector<tables::TableFile> opened;
    for (std::string& path : files_named(files.patterns)) opened.emplace_back(std::move(path), files.form);
    return std::make_unique<FileSource>(files, request, std::move(opened));
  }};
}

}  // namespace skimdex::pipeline
