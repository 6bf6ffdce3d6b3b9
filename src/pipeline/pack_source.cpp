// The CSV and JSON files of a pack, in the order of their names.
#include "base/report.h"
#include "base/text.h"
#include "events/json.h"
#include "pack/member_file.h"
#include "pack/state.h"
#include "pipeline/record_source.h"

namespace skimdex {
namespace {

constexpr std::uint64_t kPackedBatchBytes = 64 << 10;
constexpr std::uint64_t kLargestJsonDocumentBytes = 256 << 20;

struct PackSettings {
  std::string store;
  std::vector<std::string> patterns;
  std::string file_field;
  std::vector<std::string> id_names;
  CsvReading csv;
};

std::optional<Encoding> encoding_by_ending(const std::string& name) {
  const std::string ending = lower_case(std::filesystem::path(name).extension().native());
  if (ending == ".csv" || ending == ".tsv") return Encoding::kCsv;
  if (ending == ".json" || ending == ".jsonl" || ending == ".ndjson") return Encoding::kJsonLines;
  return std::nullopt;
}

class PackSource final : public RecordSource {
 public:
  PackSource(const PackSettings& settings, const SourceRequest& request)
      : RecordSource(settings.id_names, request, settings.csv),
        pack_(Pack::State::open(settings.store, request.run.cache)),
        file_field_(settings.file_field),
        run_(request.run) {
    constexpr const char* kEndings = ".csv, .tsv, .json, .jsonl or .ndjson";
    std::vector<PackFault> faults;
    std::vector<std::string> others;
    for (ChosenFile& chosen : pack_->choose(settings.patterns, faults, run_)) {
      std::string& name = chosen.file.name;
      if (!encoding_by_ending(name) && std::ranges::count(settings.patterns, name) > 0)
        fail(ErrorCode::kBadRequest, "{} does not end in {}", name, kEndings);
      (encoding_by_ending(name) ? names_ : others).push_back(std::move(name));
    }
    for (const PackFault& fault : faults) skip(fault.name, fault.cause);
    if (names_.empty()) fail(ErrorCode::kBadRequest, "no such file of {} ends in {}", settings.store, kEndings);
    if (!others.empty()) notify(run_, "passed over what is neither CSV nor JSON: {}", join_some(others, 3));
    std::ranges::sort(names_);
  }

  bool next(EventBatch& batch, bool is_stopping) override {
    if (is_stopping || number_ == names_.size()) return false;
    for (std::uint64_t bytes = 0; bytes < kPackedBatchBytes && number_ < names_.size(); ++bytes) {
      try {
        bytes += take_piece(names_[number_], batch.records);
      } catch (const Error& error) {
        // The splitter refuses a file of another kind as a bad request.
        const ErrorCode code = error.code();
        if (code != ErrorCode::kDamaged && code != ErrorCode::kBadRequest && code != ErrorCode::kUnsupported) throw;
        skip(names_[number_], error.what());
        file_.reset();
      }
      if (!file_) report_progress(run_, "reading", ++number_, names_.size());
    }
    return true;
  }

  void finish(PipelineReport& report, bool has_ended) override {
    RecordSource::finish(report, has_ended);
    report.files_skipped += skipped_;
  }

 private:
  [[nodiscard]] Event event_of(const RawRecord& record) const override {
    Event event = RecordSource::event_of(record);
    if (file_field_.empty()) return event;
    if (event.find(file_field_) != nullptr) fail(ErrorCode::kDamaged, "it has a field {} of its own", file_field_);
    event.fields.insert(event.fields.begin(), {file_field_, record.origin->name});
    return event;
  }

  void skip(const std::string& name, std::string_view cause) {
    notify(run_, "{}: {}", name, cause);
    ++skipped_;
  }

  /// Returns the bytes taken, and closes the file at its end.
  std::uint64_t take_piece(const std::string& name, std::vector<RawRecord>& records) {
    if (!file_) {
      file_ = open_member_file(pack_, name);
      splitter_.emplace(name, encoding_by_ending(name));
      offset_ = 0;
    }
    const std::uint64_t size = file_->stamp().size_bytes;
    const bool is_document = lower_case(name).ends_with(".json");
    if (is_document && size > kLargestJsonDocumentBytes)
      fail(ErrorCode::kUnsupported, "a .json file may have {} MiB", kLargestJsonDocumentBytes >> 20);
    const std::uint64_t end = is_document ? size : std::min(size, offset_ + 16 * kPackedBatchBytes);
    const std::string bytes = end > offset_ ? file_->read({offset_, end}) : "";
    offset_ = end;
    if (auto items = is_document ? json_items(without_byte_order_mark(bytes), SIZE_MAX) : std::nullopt) {
      const auto origin = std::make_shared<const RecordOrigin>(name);
      for (std::size_t i = 0; i < items->size(); ++i) records.push_back({origin, i + 1, std::move((*items)[i])});
    } else {
      splitter_->feed(bytes, records);
      if (end == size) splitter_->finish(records);
    }
    if (end == size) file_.reset();
    return bytes.size();
  }

  std::shared_ptr<Pack::State> pack_;
  std::string file_field_;
  const RunOptions& run_;
  std::vector<std::string> names_;
  std::size_t number_ = 0;
  std::uint64_t skipped_ = 0;
  std::unique_ptr<RemoteFile> file_;
  std::optional<Splitter> splitter_;
  std::uint64_t offset_ = 0;
};

}  // namespace

SourcePlan plan_pack_source(const std::string& kind, StepReader& settings) {
  const PackSettings pack{settings.resolved(settings.required(kind)),
                          settings.all("files"),
                          settings.text("file_field"),
                          settings.list("id"),
                          {settings.list("texts"), settings.flag("decimal_comma")}};
  return {[pack](const SourceRequest& request) { return std::make_unique<PackSource>(pack, request); }};
}

}  // namespace skimdex
