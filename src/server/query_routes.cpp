// The routes that answer in JSON or in rows.
#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "base/option_lists.h"
#include "base/report.h"
#include "base/text.h"
#include "dataset/histogram.h"
#include "output/row_printer.h"
#include "server/routes.h"
#include "skimdex/upkeep.h"

namespace skimdex {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& answer) { return answer.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

HttpResponse in_json(Exchange& exchange, const std::function<Json(const Dataset&, const RunOptions&)>& verb) {
  return spooled(exchange, kJson,
                 [&](RequestJob& job) { job.write(line_of(verb(job.open(exchange.choice()), job.run()))); });
}

struct PageIsFull : std::exception {};

/// Unless the verb `must_end`, it is stopped after the last row that is asked for.
HttpResponse in_rows(Exchange& exchange, bool must_end,
                     const std::function<void(const Dataset&, const RowVisitor&, const RunOptions&)>& verb) {
  const std::string format = exchange.text("format");
  if (!format.empty() && format != "jsonl" && format != "csv")
    fail(ErrorCode::kBadRequest, "format takes jsonl or csv, and not '{}'", format);
  return spooled(exchange, format == "csv" ? "text/csv; charset=utf-8" : exchange.route.content_type,
                 [&](RequestJob& job) {
                   RowPrinter printer(format == "csv" ? Format::kCsv : Format::kJsonLines,
                                      [&](std::string_view text) { job.write(text); });
                   std::uint64_t to_skip = exchange.number("offset");
                   std::uint64_t to_give = exchange.values.contains("limit") ? exchange.number("limit") : UINT64_MAX;
                   const auto print = [&](const Rows& rows) {
                     const std::uint64_t skipped = std::min<std::uint64_t>(to_skip, rows.size());
                     const std::uint64_t given = std::min(to_give, rows.size() - skipped);
                     printer.add(rows, skipped, skipped + given);
                     to_skip -= skipped;
                     to_give -= given;
                     if (to_give == 0 && !must_end) throw PageIsFull();
                   };
                   try {
                     verb(job.open(exchange.choice()), print, job.run());
                   } catch (const PageIsFull&) {  // NOLINT(bugprone-empty-catch): all that was asked for is there
                   }
                   printer.finish();
                 });
}

Json json_of(const Tally& tally) {
  return {{"entries", tally.entries}, {"weight", tally.weight}, {"squared_weight", tally.squared_weight}};
}

Json json_of(const ColumnDescription& column) {
  return {{"name", column.name}, {"type", column.type}, {"tag", column.tag},
          {"note", column.note}, {"unit", column.unit}, {"description", column.description}};
}

Json json_of(const FileDescription& file) {
  return {{"number", file.number},
          {"file", file.address},
          {"events", file.events},
          {"bytes", file.size_bytes},
          {"labels", file.labels}};
}

Json json_of(const SkippedFile& file) { return {{"file", file.address}, {"cause", file.cause}}; }

Json json_of(const VersionDescription& version) {
  if (version.is_expired) return {{"version", version.version}, {"expired", true}};
  return {{"version", version.version}, {"expired", false},       {"made", fmt::format("{:%FT%TZ}", version.made)},
          {"command", version.command}, {"files", version.files}, {"events", version.events}};
}

template <typename T>
Json json_of(const std::vector<T>& items) {
  Json all = Json::array();
  for (const T& item : items) all.push_back(json_of(item));
  return all;
}

}  // namespace

HttpResponse spooled(Exchange& exchange, const char* content_type, RequestJob::Work work) {
  const std::shared_ptr<RequestJob> job = exchange.start(exchange.context.queries, std::move(work));
  const std::uint64_t size = job->finish().size;
  HttpResponse response{200, content_type};
  response.body = job->read(0);
  describe_answer(response, job->version(), job->notices());
  if (response.body.size() == size) return response;
  response.body.clear();
  response.size = size;
  response.next_piece = [job, offset = std::uint64_t{0}]() mutable {
    std::string piece = job->read(offset);
    offset += piece.size();
    return piece;
  };
  return response;
}

HttpResponse list_of_names(Exchange& exchange, const char* key,
                           const std::function<std::vector<std::string>(const RunOptions&)>& find_names) {
  return spooled(exchange, kJson, [&](RequestJob& job) { job.write(line_of({{key, find_names(job.run())}})); });
}

HttpResponse answer_datasets(Exchange& exchange) {
  return list_of_names(exchange, "datasets",
                       [&](const RunOptions& run) { return exchange.context.datasets.names(run); });
}

HttpResponse answer_description(Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions&) {
    const DatasetInfo info = dataset.info();
    return Json{{"name", exchange.choice().name},
                {"version", dataset.version()},
                {"tree", info.tree.path},
                {"events", info.tree.events},
                {"ids", info.ids},
                {"profile", info.profile},
                {"index_bytes", info.index_bytes},
                {"columns", json_of(info.tree.columns)},
                {"files", json_of(dataset.files())},
                {"skipped", json_of(dataset.skipped())},
                {"versions", json_of(versions(Dataset::State::of(dataset).name))}};
  });
}

HttpResponse answer_count(Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions& run) {
    return Json{{"count", dataset.count(exchange.cut(), run)}};
  });
}

HttpResponse answer_select(Exchange& exchange) {
  return in_rows(exchange, false, [&](const Dataset& dataset, const RowVisitor& visitor, const RunOptions& run) {
    dataset.select(exchange.cut(), exchange.list("columns"), visitor, run);
  });
}

HttpResponse answer_pick(Exchange& exchange) {
  const std::optional<std::vector<std::string>> ids = exchange.ids();
  if (!ids) fail(ErrorCode::kBadRequest, "the parameter ids is missing");
  std::vector<std::string> not_found;
  HttpResponse response =
      in_rows(exchange, true, [&](const Dataset& dataset, const RowVisitor& visitor, const RunOptions& run) {
        not_found = dataset.pick(*ids, exchange.list("columns"), visitor, run).not_found;
        if (!not_found.empty()) notify(run, "not found: {}", join_some(not_found));
      });
  response.headers.emplace_back("Skimdex-Not-Found", std::to_string(not_found.size()));
  return response;
}

HttpResponse answer_histogram(Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions& run) {
    const HistogramOptions options{exchange.number("bins"), numbers_in(exchange.list("edges"), "edges"),
                                   exchange.text("weight")};
    const Histogram histogram = dataset.histogram(exchange.text("expr"), exchange.cut(), options, run);
    return Json{{"edges", histogram.edges},
                {"bins", json_of(histogram.bins)},
                {"underflow", json_of(histogram.underflow)},
                {"overflow", json_of(histogram.overflow)},
                {"not_a_number", json_of(histogram.not_a_number)}};
  });
}

HttpResponse answer_range(Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions& run) {
    Query query(Dataset::State::of(dataset), run);
    const Extremes found = find_extremes(query, {exchange.text("expr"), exchange.cut()});
    query.finish();
    // The infinities that stand for no value become null.
    return Json{{"least", found.least}, {"greatest", found.greatest}};
  });
}

HttpResponse answer_overlap(Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions& run) {
    const Overlap overlap = dataset.overlap(exchange.list("cuts"), exchange.text("weight"), exchange.cut("where"), run);
    return Json{{"cuts", overlap.cuts}, {"both", json_of(overlap.both)}};
  });
}

HttpResponse answer_cutflow(Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions& run) {
    const std::vector<std::string> cuts = exchange.list("cuts");
    const CutFlow flow = dataset.cutflow(cuts, exchange.text("weight"), exchange.cut("where"), run);
    return Json{{"all", json_of(flow.all)}, {"cuts", cuts}, {"passed", json_of(flow.passed)}};
  });
}

}  // namespace skimdex
