#include "server/routes.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/wire.h"

namespace skimdex::server {
namespace {

using enum verbs::Parameter::Type;
using enum Route::Methods;

constexpr const char* kText8 = "text/plain; charset=utf-8";
constexpr const char* kDownload = "application/octet-stream";
constexpr const char* kDatasetPath = "/api/v1/datasets/{name}";

constexpr verbs::Parameter kVersion{"version", kNumber, "Of the dataset; by default the latest"};
constexpr verbs::Parameter kFingerprint{"fingerprint", kText, "That of the description; any other version is refused"};
constexpr verbs::Parameter kCut{"cut", kText, "Such as nJet >= 4; none passes all events"};
constexpr verbs::Parameter kColumns{"columns", kList,
                                    "Branches, globs or expressions; by default file, entry and the ids"};
constexpr verbs::Parameter kFormat{"format", kText, "jsonl, which is the default, or csv"};
constexpr verbs::Parameter kOffset{"offset", kNumber, "Rows to leave out at the start"};
constexpr verbs::Parameter kLimit{"limit", kNumber, "The most rows to give"};
constexpr verbs::Parameter kIds{"ids", kList, "RUN:LUMI:EVENT, RUN:EVENT, EVENT, or ranges"};
constexpr verbs::Parameter kIdList{"list", kText, "The text of a list of ids, as `pick --list` reads it"};
constexpr verbs::Parameter kWhere{"where", kText, "Only the events that pass this cut"};
constexpr verbs::Parameter kFormatOrIds{"format", kText, "jsonl, which is the default, csv, or ids"};
constexpr verbs::Parameter kFormatOfPick{"format", kText, "jsonl, which is the default, csv, or not-found"};
constexpr verbs::Parameter kDefine{"define", kList, "NAME=EXPRESSION: a name for this request's expressions"};
constexpr verbs::Parameter kUsing{"using", kText, "The text of an analysis, for its definitions, tables and regions"};
constexpr verbs::Parameter kDialect{"dialect", kText, "draw or rdataframe, for the answer that this tool would give"};
constexpr verbs::Parameter kBranches{"branches", kList,
                                     "Globs of the branches to keep, and definitions and labels to add"};
constexpr verbs::Parameter kCarry{"carry", kList,
                                  "Globs of other trees and objects to take along; !GLOB leaves some out"};
constexpr verbs::Parameter kUnique{"unique", kFlag, "Of events with the same id, keep the first"};
constexpr verbs::Parameter kBest{"best", kText, "With unique, keep the event with the least value of this expression"};
constexpr verbs::Parameter kVary{"vary", kFlag, "Keep the events that pass under any variation of `using`"};
constexpr verbs::Parameter kAs{"as", kText, "ttree or rntuple"};
constexpr verbs::Parameter kCompression{"compression", kText,
                                        "zstd, zlib, lzma, lz4 or none, with a level as in zstd:5"};
constexpr verbs::Parameter kFile{"file", kText,
                                 "Give this file, with HEAD and Range, in place of the list of their names"};

std::vector<verbs::Parameter> with_mask(std::vector<verbs::Parameter> own) {
  own.insert(own.end(), {{"mask", kText, "The text of a golden JSON or a GoodRunsList"},
                         {"mask_data", kFlag, "Whether simulated events pass whatever the mask says"},
                         kDefine,
                         kUsing,
                         kDialect,
                         kVersion,
                         kFingerprint});
  return own;
}

std::vector<verbs::Parameter> with_scope(std::vector<verbs::Parameter> own) {
  own.push_back({"shard", kText, "I/N: only share I of N, from 0"});
  return with_mask(std::move(own));
}

std::vector<verbs::Parameter> parameters_of(const verbs::Verb& verb) {
  std::vector<verbs::Parameter> own = verb.parameters;
  std::erase_if(own, [](const verbs::Parameter& parameter) { return parameter.is_local; });
  own.push_back(verb.takes_cuts() ? kWhere : kCut);
  return with_scope(std::move(own));
}

std::vector<verbs::Parameter> with_file(std::vector<verbs::Parameter> own) {
  own.push_back(kFile);
  return own;
}

/// `file` is the name of the verb that writes it, with the ending of a format.
Route histogram_route(const char* name, const std::string& file, const char* summary) {
  const verbs::Verb& verb = *verbs::find_verb(file.substr(0, file.find('.')));
  return {name,
          fmt::format("{}/{}", kDatasetPath, file),
          kGetOrPost,
          std::bind_front(answer_histogram_file, std::cref(verb)),
          kDownload,
          summary,
          parameters_of(verb)};
}

HttpResponse answer_health(Exchange& exchange) { return {200, exchange.route.content_type, "ok\n"}; }

HttpResponse answer_metrics(Exchange& exchange) {
  return {200, exchange.route.content_type, exchange.context.metrics.text(exchange.context)};
}

std::vector<Route> fixed_routes() {
  const std::string dataset = kDatasetPath;
  const std::string pack = "/api/v1/packs/{name}";
  return {
      {"page", "/", kGet, answer_page, "text/html; charset=utf-8", "The page for exploring datasets", {}, false},
      {"page_file",
       "/web/{file}",
       kGet,
       answer_page_file,
       "text/javascript; charset=utf-8",
       "Its scripts and styles",
       {},
       false},
      {"healthz", "/healthz", kGet, answer_health, kText8, "Whether the server takes requests", {}, false},
      {"metrics", "/metrics", kGet, answer_metrics, "text/plain; version=0.0.4", "Figures for Prometheus"},
      {"openapi", "/api/v1/openapi.json", kGet, answer_openapi, kJson, "This description"},
      {"datasets", "/api/v1/datasets", kGet, answer_datasets, kJson, "The names of the datasets"},
      {"dataset", dataset, kGet, answer_description, kJson, "A dataset's columns, files and versions", {kVersion}},
      {"check",
       dataset + "/check",
       kGet,
       answer_check,
       kJson,
       "Verify the index, and that its sources are unchanged",
       {{"deep", kFlag, "Also read every byte of the sources, and verify it"}, kVersion}},
      {"select", dataset + "/select", kGetOrPost, answer_select, kJsonLines, "List the events that pass a cut",
       with_scope({kCut, kColumns, kFormatOrIds, kOffset, kLimit})},
      {"lumis", dataset + "/lumis", kGetOrPost, answer_lumis, kJson, "The lumi blocks in which some event passes",
       with_scope({kCut})},
      {"pick",
       dataset + "/pick",
       kGetOrPost,
       answer_pick,
       kJsonLines,
       "Find events by id",
       {kIds, kIdList, kColumns, kFormatOfPick, kOffset, kLimit, kDefine, kUsing, kDialect, kVersion, kFingerprint}},
      {"duplicates", dataset + "/duplicates", kGetOrPost, answer_duplicates, kJsonLines,
       "List the events that share an id", with_mask({kCut, kColumns, kFormat, kOffset, kLimit})},
      {"compare", dataset + "/compare", kGetOrPost, answer_compare, kJson,
       "Count the ids that two datasets share, and do not",
       with_mask({{"other", kText, "The second dataset, as NAME or NAME@VERSION", true},
                  {"show", kText, "both, first or second: list the events in both, or in only one"},
                  kCut,
                  kColumns,
                  kFormatOrIds,
                  kOffset,
                  kLimit})},
      {"skim", dataset + "/skim.root", kGetOrPost, answer_skim, kDownload,
       "The events that pass a cut, or have some ids, as a ROOT file. Takes HEAD and Range",
       with_scope({kCut, kIds, kIdList, kBranches, kCarry, kUnique, kBest, kVary, kAs, kCompression})},
      {"skims", dataset + "/skims", kGetOrPost, answer_skims, kJson, "A skim in parts, or one for each of several cuts",
       with_scope({kCut,
                   {"split", kText, "file, a size such as 500M, or labels"},
                   {"cuts", kList, "In place of cut and split: each is NAME=CUT"},
                   kBranches,
                   kCarry,
                   kUnique,
                   kBest,
                   kVary,
                   kAs,
                   kCompression,
                   kFile})},
      {"select_parquet", dataset + "/select.parquet", kGetOrPost, answer_columns, kDownload,
       "Columns as a Parquet file. Takes HEAD and Range", with_scope({kCut, kColumns, kCompression})},
      {"select_arrow", dataset + "/select.arrow", kGetOrPost, answer_columns, kDownload,
       "Columns as an Arrow file. Takes HEAD and Range", with_scope({kCut, kColumns, kCompression})},
      {"select_root", dataset + "/select.root", kGetOrPost, answer_columns, kDownload,
       "Columns as a ROOT file. Takes HEAD and Range", with_scope({kCut, kColumns, kAs, kCompression})},
      {"entry_list", dataset + "/entries.root", kGetOrPost, answer_entry_list, kDownload,
       "The events that pass a cut, as a TEntryList", with_scope({kCut})},
      {"boss_tags", dataset + "/boss-tags", kGetOrPost, answer_boss_tags, kJson,
       "A tag file of BESIII's software for each DST", with_mask({kCut, kFile})},
      histogram_route("hist_root", "hist.root", "Histograms as a ROOT file"),
      histogram_route("hist_pdf", "hist.pdf", "Histograms as a picture"),
      histogram_route("hist_svg", "hist.svg", "Histograms as a picture"),
      histogram_route("hist_png", "hist.png", "Histograms as a picture"),
      histogram_route("fill_root", "fill.root", "The histograms of an analysis as a ROOT file"),
      {"plots", dataset + "/plots", kGetOrPost, answer_plots, kJson,
       "A plot of each histogram of an analysis in each region", with_file(parameters_of(*verbs::find_verb("fill")))},
      {"file",
       dataset + "/files/{number}",
       kGet,
       answer_file,
       kDownload,
       "An original file. Takes HEAD and Range",
       {kVersion}},
      {"events",
       dataset + "/events",
       kPost,
       answer_call,
       client::kCallContentType,
       "Chunks of events, for skimdex's own client",
       {},
       true,
       client::kCallContentType},
      {"call",
       dataset + "/call",
       kPost,
       answer_call,
       client::kCallContentType,
       "That client's other calls",
       {},
       true,
       client::kCallContentType},
      {"user", "/api/v1/user", kGet, answer_user, kJson, "Whose token the request has"},
      {"titles",
       dataset + "/titles",
       kGet,
       answer_titles,
       kJson,
       "The titles of the branches",
       {kVersion, kFingerprint}},
      {"explore",
       dataset + "/explore",
       kGetOrPost,
       answer_explore,
       kJson,
       "Fill an analysis with the bins that the page shows",
       {{"analysis", kText, "The analysis, in YAML", true},
        {"ranges_from", kText, "The region whose values choose the ranges that are not given"},
        kVersion,
        kFingerprint}},
      {"download",
       dataset + "/download",
       kGetOrPost,
       answer_download,
       kJson,
       "Write a skim, and give a ticket for it",
       {kCut,
        kIds,
        kIdList,
        kBranches,
        {"parquet", kFlag, "Write the branches as columns of a Parquet file"},
        kDefine,
        kVersion,
        kFingerprint}},
      {"ticket", "/api/v1/downloads/{ticket}", kGet, answer_ticket, kDownload, "The file of a ticket, once", {}, false},
      {"packs", "/api/v1/packs", kGet, answer_packs, kJson, "The names of the packs"},
      {"pack",
       pack,
       kGet,
       answer_pack_listing,
       kJsonLines,
       "A pack's files",
       {{"pattern", kText, "A name, a folder or a glob"}}},
      {"packed_file", pack + "/files/{path}", kGet, answer_packed_file, kDownload,
       "A packed file. Takes HEAD and Range"},
      {"pack_objects", pack + "/objects/{folder}", kGet, answer_pack_objects, kText8,
       "The names of its stored objects"},
      {"pack_object", pack + "/objects/{folder}/{object}", kGet, answer_pack_object, kDownload,
       "One of them. Takes HEAD and Range"},
  };
}

verbs::Json schema_of(const verbs::Parameter& parameter) {
  if (parameter.is_list()) return {{"type", "array"}, {"items", {{"type", "string"}}}};
  return {{"type", parameter.type == kNumber ? "integer" : parameter.type == kFlag ? "boolean" : "string"}};
}

verbs::Json operation_of(const Route& route, const std::string& method) {
  const bool is_post = method == "post" || method == "put";
  const char* answer_type = route.methods == kGetPutOrDelete && method != "get" ? kJson : route.content_type;
  verbs::Json operation{{"operationId", std::string(route.name) + (method == "get" ? "" : "_" + method)},
                        {"summary", route.summary}};
  verbs::Json& parameters = operation["parameters"] = verbs::Json::array();
  for (const verbs::Parameter& place : {verbs::Parameter{"name", kText, "Of a dataset or pack"},
                                        {"number", kNumber, "Of a file, from 0"},
                                        {"file", kText, "Of the page"},
                                        {"ticket", kText, "From the route download"},
                                        {"path", kText, "A packed file's name"},
                                        {"folder", kText, "commits, containers, lookup or large"},
                                        {"object", kText, "A name in that folder"}}) {
    if (route.path.find(fmt::format("{{{}}}", place.name)) == std::string::npos) continue;
    parameters.push_back({{"name", place.name},
                          {"in", "path"},
                          {"required", true},
                          {"description", place.description},
                          {"schema", schema_of(place)}});
  }
  verbs::Json body{{"type", "object"}, {"additionalProperties", false}};
  for (const verbs::Parameter& own : route.parameters) {
    (body["properties"][own.name] = schema_of(own))["description"] = own.description;
    if (own.is_required) body["required"].push_back(own.name);
    if (is_post) continue;
    parameters.push_back({{"name", own.name},
                          {"in", "query"},
                          {"required", own.is_required},
                          {"description", own.description},
                          {"schema", schema_of(own)}});
    if (own.is_list()) parameters.back()["explode"] = false;
  }
  if (is_post && route.body_type != nullptr) {
    operation["requestBody"]["content"][route.body_type] = verbs::Json::object();
  } else if (is_post) {
    operation["requestBody"]["content"][kJson]["schema"] = body;
  }
  operation["responses"]["200"] = {{"description", "The answer"}, {"content", {{answer_type, verbs::Json::object()}}}};
  operation["responses"]["default"]["$ref"] = "#/components/responses/error";
  if (!route.needs_token) operation["security"] = verbs::Json::array();
  return operation;
}

}  // namespace

std::vector<std::string> Route::method_names() const {
  if (methods == kPost) return {"POST"};
  if (methods == kGetPutOrDelete) return {"GET", "HEAD", "PUT", "DELETE"};
  if (methods == kGetOrPost) return {"GET", "HEAD", "POST"};
  return {"GET", "HEAD"};
}

std::vector<Route> core_routes() {
  std::vector<Route> routes = fixed_routes();
  for (const verbs::Verb& verb : verbs::aggregate_verbs()) {
    routes.push_back({verb.name, fmt::format("{}/{}", kDatasetPath, verb.name), kGetOrPost,
                      std::bind_front(answer_verb, std::cref(verb)), kJson, verb.summary, parameters_of(verb)});
  }
  for (Route& route : routes) {
    // These look at the sources as they are now, look at a second dataset, or give a new ticket each time.
    const bool looks_further =
        route.path.ends_with("/check") || route.path.ends_with("/compare") || route.path.ends_with("/download");
    route.is_fixed_by_version =
        route.path.starts_with(std::string(kDatasetPath) + "/") && route.body_type == nullptr && !looks_further;
  }
  return routes;
}

HttpResponse answer_openapi(Exchange& exchange) {
  verbs::Json api = verbs::Json::parse(R"({
    "openapi": "3.1.0",
    "info": {"title": "skimdex", "version": "1"},
    "security": [{}, {"token": []}],
    "components": {
      "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
      "responses": {"error": {
        "description": "429 and 503 come with Retry-After",
        "content": {"application/json": {"schema": {
          "type": "object", "required": ["code", "message"],
          "properties": {"code": {"type": "string"}, "message": {"type": "string"}}}}}}}}})");
  for (const Route& route : exchange.context.routes) {
    for (const std::string& method : route.method_names()) {
      if (method != "HEAD") api["paths"][route.path][lower_case(method)] = operation_of(route, lower_case(method));
    }
  }
  return {200, kJson, api.dump(1) + "\n"};
}

}  // namespace skimdex::server
