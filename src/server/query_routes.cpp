// The routes that answer in JSON or in rows.
#include <nlohmann/json.hpp>

#include "base/report.h"
#include "base/text.h"
#include "client/wire.h"
#include "server/routes.h"
#include "verbs/descriptions.h"
#include "verbs/option_texts.h"

namespace skimdex::server {
namespace {

constexpr const char* kPlainText = "text/plain; charset=utf-8";

std::string fingerprint_of(const RequestJob& job) { return fmt::format("{:016x}", job.manifest_checksum()); }

HttpResponse in_json(Exchange& exchange, const std::function<verbs::Json(const Dataset&, const RunOptions&)>& verb) {
  return spooled(exchange, kJson, [&](RequestJob& job) { job.write(line_of(verb(exchange.open(job), job.run()))); });
}

struct PageIsFull : std::exception {};

/// Responds with the rows that `verb` gives. Unless `must_end` is set, the verb is stopped at the request's limit.
HttpResponse in_rows(Exchange& exchange, bool must_end, bool may_give_ids,
                     const std::function<void(const Dataset&, RequestJob&, const RowVisitor&)>& verb) {
  const std::string format = exchange.text("format");
  const bool gives_ids = may_give_ids && format == "ids";
  if (!format.empty() && format != "jsonl" && format != "csv" && !gives_ids)
    fail(ErrorCode::kBadRequest, "format takes jsonl{} or csv, and not '{}'", may_give_ids ? ", ids" : "", format);
  if (gives_ids && exchange.has("columns")) fail(ErrorCode::kBadRequest, "the format ids takes no columns");
  const char* content_type = gives_ids ? kPlainText : format == "csv" ? "text/csv; charset=utf-8" : kJsonLines;
  return spooled(exchange, content_type, [&](RequestJob& job) {
    const Dataset dataset = exchange.open(job);
    if (gives_ids) verbs::require_ids(dataset);
    output::RowPrinter printer(format == "csv" ? output::Format::kCsv : output::Format::kJsonLines,
                               [&](std::string_view text) { job.write(text); });
    std::uint64_t to_skip = exchange.number("offset");
    std::uint64_t to_give = exchange.has("limit") ? exchange.number("limit") : UINT64_MAX;
    const auto print = [&](const Rows& rows) {
      const std::uint64_t skipped = std::min<std::uint64_t>(to_skip, rows.size());
      const std::uint64_t given = std::min(to_give, rows.size() - skipped);
      gives_ids ? job.write(verbs::id_lines(rows, skipped, skipped + given))
                : printer.add(rows, skipped, skipped + given);
      to_skip -= skipped;
      to_give -= given;
      if (to_give == 0 && !must_end) throw PageIsFull();
    };
    try {
      verb(dataset, job, print);
    } catch (const PageIsFull&) {  // NOLINT(bugprone-empty-catch): all that was asked for is there
    }
    if (!gives_ids) printer.finish();
  });
}

/// Opens the dataset that the parameter `other` names.
Dataset open_other(const Exchange& exchange, RequestJob& job) {
  return job.open(DatasetChoice::of(exchange.text("other")), exchange.language());
}

}  // namespace

std::string line_of(const verbs::Json& answer) {
  return answer.dump(-1, ' ', false, verbs::Json::error_handler_t::replace) + "\n";
}

void Exchange::require_fingerprint(const RequestJob& job) const {
  if (has("fingerprint") && text("fingerprint") != fingerprint_of(job))
    client::refuse(409, "replaced", "version {} of {} has another fingerprint", job.version(), choice().name);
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
  return spooled(exchange, kJson, [&](RequestJob& job) {
    const Dataset dataset = exchange.open(job);
    verbs::Json description{{"name", exchange.choice().name}, {"fingerprint", fingerprint_of(job)}};
    description.update(verbs::description_json(dataset));
    job.write(line_of(description));
  });
}

HttpResponse answer_verb(const verbs::Verb& verb, Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions& run) {
    return verb.answer({dataset, exchange.cut(verb.takes_cuts() ? "where" : "cut"), exchange, run});
  });
}

HttpResponse answer_check(Exchange& exchange) {
  return in_json(exchange, [&](const Dataset& dataset, const RunOptions& run) {
    return verbs::faults_json(dataset.check(run, exchange.flag("deep") ? CheckDepth::kAllBytes : CheckDepth::kQuick));
  });
}

HttpResponse answer_lumis(Exchange& exchange) {
  return spooled(exchange, kJson, [&](RequestJob& job) {
    job.write(to_json(exchange.open(job).lumi_blocks(exchange.cut(), job.run())));
  });
}

HttpResponse answer_select(Exchange& exchange) {
  return in_rows(exchange, false, true, [&](const Dataset& dataset, RequestJob& job, const RowVisitor& visitor) {
    dataset.select(exchange.cut(), exchange.list("columns"), visitor, job.run());
  });
}

HttpResponse answer_duplicates(Exchange& exchange) {
  return in_rows(exchange, false, false, [&](const Dataset& dataset, RequestJob& job, const RowVisitor& visitor) {
    dataset.duplicates(exchange.cut(), exchange.list("columns"), visitor, job.run());
  });
}

HttpResponse answer_compare(Exchange& exchange) {
  if (exchange.has("show")) {
    return in_rows(exchange, false, true, [&](const Dataset& dataset, RequestJob& job, const RowVisitor& visitor) {
      dataset.compare(open_other(exchange, job), exchange.cut(), verbs::parse_presence(exchange.text("show")),
                      exchange.list("columns"), visitor, job.run());
    });
  }
  for (const char* name : {"columns", "format", "offset", "limit"}) {
    if (exchange.has(name)) fail(ErrorCode::kBadRequest, "the parameter {} needs show", name);
  }
  return spooled(exchange, kJson, [&](RequestJob& job) {
    const Dataset dataset = exchange.open(job);
    job.write(line_of(verbs::comparison_json(dataset.compare(open_other(exchange, job), exchange.cut(), job.run()))));
  });
}

HttpResponse answer_pick(Exchange& exchange) {
  const std::optional<std::vector<std::string>> ids = exchange.ids();
  if (!ids) fail(ErrorCode::kBadRequest, "the parameter ids is missing");
  if (exchange.text("format") == "not-found") {
    return spooled(exchange, kPlainText, [&](RequestJob& job) {
      for (const std::string& id : exchange.open(job).pick(*ids, {"Entry$"}, [](const Rows&) {}, job.run()).not_found)
        job.write(id + "\n");
    });
  }
  return in_rows(exchange, true, false, [&](const Dataset& dataset, RequestJob& job, const RowVisitor& visitor) {
    const PickReport picked = dataset.pick(*ids, exchange.list("columns"), visitor, job.run());
    if (!picked.not_found.empty()) notify(job.run(), "not found: {}", join_some(picked.not_found));
    job.headers = {{"Skimdex-Found", std::to_string(picked.events)},
                   {"Skimdex-Not-Found", std::to_string(picked.not_found.size())}};
  });
}

}  // namespace skimdex::server
