// The routes that give ROOT files, for readers that know nothing of skimdex.
#include "base/checksum.h"
#include "base/text.h"
#include "execute/calls.h"
#include "execute/source_bytes.h"
#include "query/scope.h"
#include "server/byte_ranges.h"
#include "server/routes.h"
#include "sources/sources.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// Each piece that a site lacks costs a round trip.
constexpr std::uint64_t kPieceBytesAtSite = 2 << 20;
constexpr std::uint64_t kChecksumBytes = 1 << 20;
constexpr std::chrono::milliseconds kBetweenMeasures{200};

/// ROOT and uproot open a file with HEAD, or with a range from its start.
bool is_amid_file(const HttpRequest& request) { return !request.ranges.empty() && request.ranges[0].first != 0; }

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    bytes += find_stamp(entry->path()).value_or(FileStamp()).size_bytes;
  return bytes;
}

/// By the events that the tags alone let pass.
std::uint64_t estimate_bytes(const Dataset& dataset, const Cut& cut, const RunOptions& run) {
  const Explanation plan = dataset.explain(cut, run);
  const Snapshot& snapshot = *Dataset::State::of(dataset).snapshot;
  double bytes = 0;
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number)
    bytes += static_cast<double>(snapshot.file(number).source.stamp.size_bytes);
  return static_cast<std::uint64_t>(bytes * static_cast<double>(plan.candidates - plan.events_to_read) /
                                    static_cast<double>(std::max<std::uint64_t>(plan.events, 1)));
}

std::string etag_of_content(const std::string& path, std::uint64_t size) {
  std::string sums;
  for (std::uint64_t offset = 0; offset < size; offset += kChecksumBytes)
    sums += encode(checksum(read_part(path, offset, kChecksumBytes)));
  return '"' + digest(sums) + '"';
}

std::shared_ptr<const KeptSkim> write_skim(const Dataset& dataset, const Cut& cut,
                                           const std::optional<std::vector<std::string>>& ids, SkimOptions options,
                                           Quota& scratch, RunOptions run) {
  const auto skim = std::make_shared<KeptSkim>(scratch);
  if (options.branches.empty() && !ids) skim->share.resize(estimate_bytes(dataset, cut, run));
  const auto without_folder = [&](std::string text) {
    const std::size_t at = text.find(skim->path());
    return at == std::string::npos ? text : text.replace(at, skim->path().size(), "skim.root");
  };
  run.on_notice = [&](std::string_view notice) { skim->notices.push_back(without_folder(std::string(notice))); };
  run.on_progress = [&, last = Clock::now()](std::string_view, std::uint64_t done, std::uint64_t total) mutable {
    if (done < total && Clock::now() - last < kBetweenMeasures) return;
    last = Clock::now();
    // The fetched chunks stay until an output of about their size is whole.
    skim->share.resize(std::max(skim->share.bytes(), 2 * bytes_in(skim->folder.path())));
  };
  options.output = skim->path();
  try {
    if (!ids) {
      dataset.skim(cut, options, run);
    } else if (const PickReport picked = dataset.pick(*ids, options, run); !picked.not_found.empty()) {
      skim->notices.insert(skim->notices.begin(), "not found: " + join_some(picked.not_found));
    }
  } catch (const Error& error) {
    const std::string message = without_folder(error.what());
    if (message == error.what()) throw;
    throw Error(error.code(), message);
  }
  skim->share.resize(stamp_of(skim->path()).size_bytes);
  skim->etag = etag_of_content(skim->path(), skim->share.bytes());
  return skim;
}

/// The command `root URL` drops the query, and would show all events as if they had passed the cut.
void require_query_of_root(const HttpRequest& request) {
  const std::string agent = request.header("user-agent");
  if (request.target.find('?') == std::string::npos && (agent.starts_with("ROOT") || agent.starts_with("libdavix")))
    fail(ErrorCode::kBadRequest, "`root URL` drops the cut, so use TFile::Open; ?cut=true gives all events");
}

}  // namespace

HttpResponse answer_skim(Exchange& exchange) {
  Context& context = exchange.context;
  const HttpRequest& request = exchange.request;
  require_query_of_root(request);
  std::shared_ptr<const KeptSkim> skim;
  const std::shared_ptr<RequestJob> job = exchange.start(context.transfers, [&](RequestJob& own) {
    const Cut cut = exchange.cut();
    const std::optional<std::vector<std::string>> ids = exchange.ids();
    if (ids && encode(cut) != encode(Cut())) fail(ErrorCode::kBadRequest, "ids take no cut, mask or shard");
    const SkimOptions options{"", exchange.list("branches"), false, exchange.flag("unique")};
    DatasetChoice choice = exchange.choice();
    const std::string wish =
        encode(choice.name) + encode(cut) + encode(ids) + encode(options.branches) + encode(options.unique);
    // Neither ROOT nor uproot would notice that a new version had changed the file under them.
    const std::string reader = digest(encode(request.client.host) + encode(exchange.user) + wish);
    const bool is_loose = choice.version == 0 && (!request.ranges.empty() || request.method == "HEAD");
    if (is_loose && is_amid_file(request)) choice.version = context.kept_skims.version_read_by(reader);
    const Dataset dataset = own.open(choice);
    const Dataset::State& state = Dataset::State::of(dataset);

    const std::string key = digest(encode(own.mark()) + wish);
    const Claims::Claim claim(context.resources->claims, {{key, {{0, 1}}}}, own.run());
    skim = context.kept_skims.find(key);
    if (!skim) {
      skim = write_skim(dataset, cut, ids, options, context.scratch, own.run());
      context.kept_skims.add(key, skim);
    } else if (!is_amid_file(request)) {
      state.require_unchanged(Scope(*state.snapshot, cut).files(), own.run());
    }
    if (is_loose) context.kept_skims.note_reader(reader, dataset.version());
  });
  job->finish();
  RangedFile file{skim->share.bytes(), skim->etag};
  file.read = [skim](const std::vector<EntryRange>& ranges) {
    std::string bytes;
    for (const EntryRange& range : ranges) bytes += read_part(skim->path(), range.begin, range.end - range.begin);
    return bytes;
  };
  HttpResponse response = respond_with(std::move(file), request);
  std::vector<std::string> notices = job->notices();
  notices.insert(notices.end(), skim->notices.begin(), skim->notices.end());
  describe_answer(response, job->version(), notices);
  return response;
}

HttpResponse answer_file(Exchange& exchange) {
  const std::uint64_t number = exchange.number("number");
  RangedFile file;
  const std::shared_ptr<RequestJob> job = exchange.start(exchange.context.transfers, [&](RequestJob& own) {
    const Dataset dataset = own.open(exchange.choice());
    const Dataset::State& state = Dataset::State::of(dataset);
    const FileRecord& record = served_file(*state.snapshot, number);
    // For a site, looking takes a round trip. The blocks that it has are right for the version in any case.
    if (!state.remote || !is_amid_file(exchange.request)) state.require_unchanged({number}, own.run());
    file.size = record.source.stamp.size_bytes;
    file.etag = '"' + digest(record.source.identity + record.source.content + encode(record.source.stamp)) + '"';
    if (state.remote) file.piece_bytes = kPieceBytesAtSite;
    file.read = [dataset, number, &run = exchange.context.run](const std::vector<EntryRange>& ranges) {
      return read_source_bytes(Dataset::State::of(dataset), number, ranges, run);
    };
  });
  job->finish();
  HttpResponse response = respond_with(std::move(file), exchange.request);
  describe_answer(response, job->version(), {});
  return response;
}

}  // namespace skimdex
