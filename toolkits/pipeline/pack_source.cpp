// Reads the CSV and JSON files of a pack, in the order of their names.
#include "base/report.h"
#include "base/text.h"
#include "pack/member_file.h"
#include "pack/state.h"
#include "pipeline/record_source.h"

namespace skimdex::pipeline {
namespace {

constexpr std::uint64_t kPackedBatchBytes = 64 << 10;

struct PackSettings {
  std::string store;
  std::vector<std::string> patterns;
  std::string file_field;
  RecordSettings records;
};

class PackSource final : public RecordSource {
 public:
  PackSource(const PackSettings& settings, const SourceRequest& request)
      : RecordSource(settings.records, request, std::bind_front(&PackSource::read_again, this)),
        pack_(Pack::State::open(settings.store, request.run.cache)),
        file_field_(settings.file_field),
        run_(request.run) {
    constexpr const char* kEndings = ".csv, .tsv, .json, .jsonl or .ndjson";
    std::vector<PackFault> faults;
    std::vector<std::string> others;
    for (pack::ChosenFile& chosen : pack_->choose(settings.patterns, faults, run_)) {
      std::string& name = chosen.file.name;
      if (!tables::table_format_by_name(name) && std::ranges::count(settings.patterns, name) > 0)
        fail(ErrorCode::kBadRequest, "{} does not end in {}", name, kEndings);
      (tables::table_format_by_name(name) ? names_ : others).push_back(std::move(name));
    }
    for (const PackFault& fault : faults) skip(fault.name, fault.cause);
    if (names_.empty()) fail(ErrorCode::kBadRequest, "no such file of {} ends in {}", settings.store, kEndings);
    if (!others.empty()) notify(run_, "passed over what is neither CSV nor JSON: {}", join_some(others, 3));
    std::ranges::sort(names_);
  }

  bool next(records::EventBatch& batch, bool is_stopping) override {
    if (is_stopping || number_ == names_.size()) return false;
    for (std::uint64_t bytes = 0; bytes < kPackedBatchBytes && number_ < names_.size(); ++bytes) {
      try {
        if (!reader_) reader_.emplace(open(names_[number_]));
        const std::size_t first = batch.records.size();
        if (!reader_->next(batch.records)) reader_.reset();
        for (const records::RawRecord& record : std::span(batch.records).subspan(first)) bytes += record.bytes.size();
      } catch (const Error& error) {
        // The reader refuses a file of another kind as a bad request.
        const ErrorCode code = error.code();
        if (code != ErrorCode::kDamaged && code != ErrorCode::kBadRequest && code != ErrorCode::kUnsupported) throw;
        skip(names_[number_], error.what());
        reader_.reset();
      }
      if (!reader_) report_progress(run_, "reading", ++number_, names_.size());
    }
    return true;
  }

  void finish(PipelineReport& report, bool has_ended) override {
    RecordSource::finish(report, has_ended);
    report.files_skipped += skipped_;
  }

 private:
  [[nodiscard]] Event event_of(const records::RawRecord& record) const override {
    Event event = RecordSource::event_of(record);
    if (file_field_.empty()) return event;
    if (event.find(file_field_) != nullptr) fail(ErrorCode::kDamaged, "it has a field {} of its own", file_field_);
    event.fields.insert(event.fields.begin(), {file_field_, record.origin->name});
    return event;
  }

  void skip(const std::string& name, std::string_view cause) {
    cause.starts_with(name) ? notify(run_, "{}", cause) : notify(run_, "{}: {}", name, cause);
    ++skipped_;
  }

  [[nodiscard]] tables::TableReader open(const std::string& name) const {
    const std::shared_ptr<net::RemoteFile> file = pack::open_member_file(pack_, name);
    const auto bytes = [file, piece = std::string(),
                        next = std::uint64_t{0}]() mutable -> std::optional<std::string_view> {
      const std::uint64_t end = std::min(file->stamp().size_bytes, next + 16 * kPackedBatchBytes);
      if (end == next) return std::nullopt;
      return piece = file->read({std::exchange(next, end), end});
    };
    return {name, bytes, tables::table_format_by_name(name), table_options()};
  }

  void read_again(const tables::TableDecoder::RecordVisitor& visitor) const {
    for (const std::string& name : names_) read_ignoring_errors([&] { return open(name); }, visitor);
  }

  std::shared_ptr<Pack::State> pack_;
  std::string file_field_;
  const RunOptions& run_;
  std::vector<std::string> names_;
  std::size_t number_ = 0;
  std::uint64_t skipped_ = 0;
  std::optional<tables::TableReader> reader_;
};

}  // namespace

SourcePlan plan_pack_source(const std::string& kind, StepReader& settings) {
  PackSettings pack;
  pack.store = settings.resolved(settings.required(kind));
  pack.patterns = settings.all("files");
  pack.file_field = settings.text("file_field");
  pack.records = RecordSettings::of(settings, true);
  return {[pack](const SourceRequest& request) { return std::make_unique<PackSource>(pack, request); }};
}

}  // namespace skimdex::pipeline
