// The routes that write files for readers that know nothing of skimdex: skims, entry lists and histograms.
#include <fmt/ranges.h>

#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "analysis/histogram_file.h"
#include "base/checksum.h"
#include "base/report.h"
#include "base/text.h"
#include "execute/plan.h"
#include "query/scope.h"
#include "server/byte_ranges.h"
#include "server/routes.h"
#include "sources/sources.h"
#include "verbs/option_texts.h"

namespace skimdex::server {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxNamedCuts = 1000;
/// Their entries must fit into the text of a cut.
constexpr std::size_t kMaxPickedRows = 50'000;
constexpr std::uint64_t kChecksumBytes = 1 << 20;
constexpr std::chrono::milliseconds kDiskCheckInterval{200};

/// Writes the file or folder `path`. It may reserve its share of the scratch disk in advance.
using OutputWriter = std::function<void(const Dataset&, const std::string& path, KeptSkim&, const RunOptions&)>;

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    bytes += sources::find_stamp(entry->path()).value_or(FileStamp()).size_bytes;
  return bytes;
}

/// Estimates a skim's size from the events that the tags alone let pass.
std::uint64_t estimate_bytes(const Dataset& dataset, const Cut& cut, const RunOptions& run) {
  const Explanation plan = dataset.explain(cut, run);
  const tag_index::Snapshot& snapshot = *dataset::opened(dataset).snapshot;
  const auto bytes = static_cast<double>(snapshot.source_bytes());
  return static_cast<std::uint64_t>(bytes * static_cast<double>(plan.candidates - plan.events_to_read) /
                                    static_cast<double>(std::max<std::uint64_t>(plan.events, 1)));
}

std::string etag_of_content(const std::string& path, std::uint64_t size) {
  std::string sums;
  for (std::uint64_t offset = 0; offset < size; offset += kChecksumBytes)
    sums += encode(checksum(read_part(path, offset, kChecksumBytes)));
  return '"' + digest(sums) + '"';
}

std::shared_ptr<const KeptSkim> write_output(const Dataset& dataset, const std::string& name, const OutputWriter& write,
                                             Quota& scratch, RunOptions run) {
  const auto output = std::make_shared<KeptSkim>(scratch);
  const std::string folder = output->folder.path() / "";
  const auto without_folder = [&](std::string text) {
    for (std::size_t at = text.find(folder); at != std::string::npos; at = text.find(folder, at))
      text.erase(at, folder.size());
    return text;
  };
  run.on_notice = [&](std::string_view notice) { output->notices.push_back(without_folder(std::string(notice))); };
  run.on_progress = [&, last = Clock::now()](std::string_view, std::uint64_t done, std::uint64_t total) mutable {
    if (done < total && Clock::now() - last < kDiskCheckInterval) return;
    last = Clock::now();
    // The size counts twice, since fetched chunks of about the same size stay on disk until the output is complete.
    output->share.resize(std::max(output->share.bytes(), 2 * bytes_in(folder)));
  };
  try {
    write(dataset, folder + name, *output, run);
  } catch (const Error& error) {
    const std::string message = without_folder(error.what());
    if (message == error.what()) throw;
    throw Error(error.code(), message);
  }
  output->share.resize(bytes_in(folder));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string own = entry.path().filename();
    if (!entry.is_regular_file() || (own != name && !analysis::is_histogram_file(own))) continue;
    output->files[own] = {entry.path(), entry.file_size(), etag_of_content(entry.path(), entry.file_size())};
  }
  return output;
}

/// An output that was kept may come from a file that has changed since. Writing it again shows whether it does.
bool has_changed_sources(const Dataset& dataset, const Cut& cut, const RunOptions& run) {
  const execute::OpenDataset& opened = dataset::opened(dataset);
  try {
    opened.require_unchanged(query::Scope(*opened.snapshot, cut).files(), run);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kSourceChanged) throw;
    return true;
  }
  return false;
}

/// Returns the output that the request asks for. It is written now, unless an equal request's output was kept.
std::shared_ptr<const KeptSkim> find_or_write(const Exchange& exchange, const std::string& name,
                                              const OutputWriter& write, RequestJob& job) {
  Context& context = exchange.context;
  const HttpRequest& request = exchange.request;
  DatasetChoice choice = exchange.choice();
  auto options = exchange.values;
  for (const char* other : {"name", "version", "fingerprint", "file"}) options.erase(other);
  const std::string wanted = encode(choice.name) + encode(name) + encode(options);
  // Neither ROOT nor uproot would notice that a new version had changed the file under them.
  const std::string reader = digest(encode(request.client.host) + encode(exchange.user) + wanted);
  const bool needs_pinning = choice.version == 0 && (!request.ranges.empty() || request.method == "HEAD");
  if (needs_pinning && is_follow_up_read(request)) choice.version = context.kept_skims.version_read_by(reader);

  const Dataset dataset = job.open(choice, exchange.language());
  exchange.require_fingerprint(job);
  const std::string key = digest(encode(job.manifest_checksum()) + wanted);
  const execute::Claims::Claim claim(context.resources->claims, {{key, {{0, 1}}}}, job.run());
  std::shared_ptr<const KeptSkim> output = context.kept_skims.find(key);
  // The cut of an analysis may use its names, which this dataset lacks.
  const Cut scope = exchange.has("analysis") ? Cut() : exchange.cut();
  if (!output || (!is_follow_up_read(request) && has_changed_sources(dataset, scope, job.run()))) {
    output = write_output(dataset, name, write, context.scratch, job.run());
    context.kept_skims.add(key, output);
  }
  if (needs_pinning) context.kept_skims.note_reader(reader, dataset.version());
  return output;
}

/// Serves one of the output's files, and keeps the output until that is sent.
HttpResponse respond_with_kept(const std::shared_ptr<const KeptSkim>& output, const KeptSkim::File& file,
                               const HttpRequest& request) {
  RangedFile ranged{file.size_bytes, file.etag};
  ranged.read = [output, path = file.path](const std::vector<EntryRange>& ranges) {
    std::string bytes;
    for (const EntryRange& range : ranges) bytes += read_part(path, range.begin, range.end - range.begin);
    return bytes;
  };
  return respond_with(std::move(ranged), request);
}

void add_output_headers(HttpResponse& response, const RequestJob& job, const KeptSkim& output) {
  std::vector<std::string> notices = job.notices();
  notices.insert(notices.end(), output.notices.begin(), output.notices.end());
  add_answer_headers(response, job.version(), notices);
}

/// The route's last segment names the output. For a folder, this serves the file in the parameter `file`, or a listing.
HttpResponse answer_output(Exchange& exchange, const OutputWriter& write) {
  const std::string name = fs::path(exchange.route.path).filename();
  std::shared_ptr<const KeptSkim> output;
  const std::shared_ptr<RequestJob> job = exchange.start(
      exchange.context.transfers, [&](RequestJob& own) { output = find_or_write(exchange, name, write, own); });
  job->finish(exchange.request.has_left);

  HttpResponse response{200, kJson};
  if (const auto file = output->files.find(exchange.has("file") ? exchange.text("file") : name);
      file != output->files.end()) {
    response = respond_with_kept(output, file->second, exchange.request);
  } else if (exchange.has("file")) {
    client::refuse(404, "not_found", "there is no file {}; without `file`, this request lists their names",
                   exchange.text("file"));
  } else {
    std::vector<std::string> names;
    for (const auto& [own, ignored] : output->files) names.push_back(json_quoted(own));
    response.body = fmt::format("{{\"files\":[{}]}}\n", fmt::join(names, ","));
  }
  add_output_headers(response, *job, *output);
  return response;
}

/// The command `root URL` drops the query, and would show all events as if they had passed the cut.
void require_query_of_root(const HttpRequest& request) {
  const std::string agent = request.header("user-agent");
  if (request.target.find('?') == std::string::npos && (agent.starts_with("ROOT") || agent.starts_with("libdavix")))
    fail(ErrorCode::kBadRequest, "`root URL` drops the cut, so use TFile::Open; ?cut=true gives all events");
}

SkimOptions skim_options(const Exchange& exchange, const std::string& path) {
  return {path,
          exchange.list("branches"),
          false,
          exchange.flag("unique"),
          exchange.text("best"),
          exchange.flag("vary"),
          exchange.text("as"),
          exchange.text("compression"),
          exchange.list("carry")};
}

/// Returns the ids of the request, if it chooses its events by id.
std::optional<std::vector<std::string>> ids_in_place_of_cut(const Exchange& exchange) {
  std::optional<std::vector<std::string>> ids = exchange.ids();
  if (ids && encode(exchange.cut()) != encode(Cut())) fail(ErrorCode::kBadRequest, "ids take no cut, mask or shard");
  return ids;
}

void write_skim(const Exchange& exchange, const Dataset& dataset, const std::string& path, KeptSkim& output,
                const RunOptions& run) {
  const SkimOptions options = skim_options(exchange, path);
  const std::optional<std::vector<std::string>> ids = ids_in_place_of_cut(exchange);
  if (!ids) {
    const Cut cut = exchange.cut();
    if (options.branches.empty()) output.share.resize(estimate_bytes(dataset, cut, run));
    output.events = dataset.skim(cut, options, run).events;
    return;
  }
  // An answer has room for only a few notices, and the ids that are missing matter most.
  std::vector<std::string> notices;
  RunOptions quiet = run;
  quiet.on_notice = [&](std::string_view notice) { notices.emplace_back(notice); };
  PickReport picked = dataset.pick(*ids, options, quiet);
  if (!picked.not_found.empty()) notify(run, "not found: {}", join_some(picked.not_found));
  for (const std::string& notice : notices) notify(run, "{}", notice);
  output.events = picked.events;
  output.ids_not_found = std::move(picked.not_found);
}

/// Returns a cut that passes the events with these ids, by their files and entries.
Cut cut_of_ids(const Dataset& dataset, const std::vector<std::string>& ids, KeptSkim& output, const RunOptions& run) {
  std::map<std::string, std::vector<std::int64_t>> entries_by_file;
  std::size_t events = 0;
  const auto add = [&](const Rows& rows) {
    events += rows.size();
    if (events > kMaxPickedRows)
      fail(ErrorCode::kBadRequest, "a Parquet file takes at most {} picked events; take a ROOT file, or a cut",
           kMaxPickedRows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::string file(std::get<std::string_view>(rows.at(row, 0)));
      entries_by_file[file].push_back(std::get<std::int64_t>(rows.at(row, 1)));
    }
  };
  output.ids_not_found = dataset.pick(ids, {"file", "Entry$"}, add, run).not_found;
  std::ostringstream cut;
  cut << "false";
  for (const auto& [file, entries] : entries_by_file)
    cut << " || file == " << std::quoted(file) << fmt::format(" && Entry$ in [{}]", fmt::join(entries, ","));
  return cut.str();
}

void write_parquet(const Exchange& exchange, const Dataset& dataset, const std::string& path, KeptSkim& output,
                   const RunOptions& run) {
  const std::optional<std::vector<std::string>> ids = ids_in_place_of_cut(exchange);
  const Cut cut = ids ? cut_of_ids(dataset, *ids, output, run) : exchange.cut();
  std::vector<std::string> columns = exchange.list("branches");
  if (columns.empty()) columns = {"*"};
  output.events = dataset.save(cut, columns, {path}, run);
}

/// Responds with what `verb` writes to the place that its `parameter` names.
HttpResponse answer_verb_output(const verbs::Verb& verb, const char* parameter, Exchange& exchange) {
  return answer_output(exchange,
                       [&](const Dataset& dataset, const std::string& path, KeptSkim&, const RunOptions& run) {
                         verbs::Arguments arguments = exchange;
                         arguments.values[parameter] = {path};
                         verb.run({dataset, exchange.cut(), arguments, run});
                       });
}

}  // namespace

HttpResponse answer_skim(Exchange& exchange) {
  require_query_of_root(exchange.request);
  return answer_output(exchange, std::bind_front(write_skim, std::cref(exchange)));
}

HttpResponse answer_download(Exchange& exchange) {
  const bool is_parquet = exchange.flag("parquet");
  const std::string name = is_parquet ? "skim.parquet" : "skim.root";
  const OutputWriter write = std::bind_front(is_parquet ? write_parquet : write_skim, std::cref(exchange));
  std::shared_ptr<const KeptSkim> output;
  const std::shared_ptr<RequestJob> job = exchange.start(
      exchange.context.transfers, [&](RequestJob& own) { output = find_or_write(exchange, name, write, own); });
  job->finish(exchange.request.has_left);
  const verbs::Json answer{{"ticket", exchange.context.tickets.issue({output, name})},
                           {"events", output->events},
                           {"bytes", output->files.at(name).size_bytes},
                           {"not_found", output->ids_not_found}};
  HttpResponse response{200, kJson, line_of(answer), {{"Cache-Control", "no-store"}}};
  add_output_headers(response, *job, *output);
  return response;
}

HttpResponse answer_ticket(Exchange& exchange) {
  const HttpRequest& request = exchange.request;
  // To resume, Firefox sends If-Match, and other browsers If-Range.
  const std::optional<DownloadTickets::Download> download =
      exchange.context.tickets.redeem(exchange.text("ticket"), request.header("if-range") + request.header("if-match"));
  if (!download) client::refuse(404, "not_found", "this download has been taken, or has expired; ask for it again");
  HttpResponse response = respond_with_kept(download->output, download->output->files.at(download->file), request);
  response.headers.emplace_back("Content-Disposition", "attachment");
  response.headers.emplace_back("Cache-Control", "no-store");
  return response;
}

HttpResponse answer_skims(Exchange& exchange) {
  if (exchange.has("cuts") ? exchange.has("cut") || exchange.has("split") : !exchange.has("split"))
    fail(ErrorCode::kBadRequest, "give either split, with or without cut, or cuts");
  if (exchange.list("cuts").size() > kMaxNamedCuts)
    fail(ErrorCode::kBadRequest, "a request has at most {} cuts", kMaxNamedCuts);
  return answer_output(
      exchange, [&](const Dataset& dataset, const std::string& path, KeptSkim& output, const RunOptions& run) {
        Quota::Share& disk = output.share;
        const Cut cut = exchange.cut();
        const SkimOptions options = skim_options(exchange, path);
        std::vector<NamedCut> cuts;
        for (const std::string& text : exchange.list("cuts")) cuts.push_back(verbs::parse_named_cut(text, cut, "cuts"));
        if (options.branches.empty()) {
          if (exchange.has("split")) disk.resize(estimate_bytes(dataset, cut, run));
          for (const NamedCut& each : cuts) disk.resize(disk.bytes() + estimate_bytes(dataset, each.cut, run));
        }
        if (exchange.has("split")) {
          dataset.skim_in_parts(cut, options, verbs::parse_split(exchange.text("split"), "split"), run);
        } else {
          dataset.skim_each(cuts, options, run);
        }
      });
}

HttpResponse answer_columns(Exchange& exchange) {
  require_query_of_root(exchange.request);
  return answer_output(exchange,
                       [&](const Dataset& dataset, const std::string& path, KeptSkim&, const RunOptions& run) {
                         dataset.save(exchange.cut(), exchange.list("columns"),
                                      {path, false, exchange.text("as"), exchange.text("compression")}, run);
                       });
}

HttpResponse answer_entry_list(Exchange& exchange) {
  require_query_of_root(exchange.request);
  return answer_output(exchange,
                       [&](const Dataset& dataset, const std::string& path, KeptSkim&, const RunOptions& run) {
                         dataset.save_entry_list(exchange.cut(), path, false, run);
                       });
}

HttpResponse answer_boss_tags(Exchange& exchange) {
  return answer_output(exchange,
                       [&](const Dataset& dataset, const std::string& path, KeptSkim&, const RunOptions& run) {
                         dataset.save_boss_tags(exchange.cut(), path, false, run);
                       });
}

HttpResponse answer_histogram_file(const verbs::Verb& verb, Exchange& exchange) {
  return answer_verb_output(verb, "output", exchange);
}

HttpResponse answer_plots(Exchange& exchange) {
  return answer_verb_output(*verbs::find_verb("fill"), "plots", exchange);
}

}  // namespace skimdex::server
