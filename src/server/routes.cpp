#include "server/routes.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/wire.h"

namespace skimdex {
namespace {

using Json = nlohmann::ordered_json;
using enum Parameter::Type;
using enum Route::Methods;

constexpr const char* kText8 = "text/plain; charset=utf-8";
constexpr const char* kRootFile = "application/octet-stream";
constexpr const char* kYaml = "application/yaml";
constexpr const char* kJsonLines = "application/jsonl";

constexpr Parameter kVersion{"version", kNumber, "Of the dataset; by default the latest"};
constexpr Parameter kCut{"cut", kText, "Such as nJet >= 4; none passes all events"};
constexpr Parameter kWeight{"weight", kText, "An expression to sum in place of counting"};
constexpr Parameter kColumns{"columns", kTexts, "Branches, globs or expressions; by default file, entry and the ids"};
constexpr Parameter kFormat{"format", kText, "jsonl, which is the default, or csv"};
constexpr Parameter kOffset{"offset", kNumber, "Rows to leave out at the start"};
constexpr Parameter kLimit{"limit", kNumber, "The most rows to give"};
constexpr Parameter kIds{"ids", kTexts, "RUN:LUMI:EVENT, RUN:EVENT, EVENT, or ranges"};
constexpr Parameter kIdList{"list", kText, "The text of a list of ids, as `pick --list` reads it"};
constexpr Parameter kWhere{"where", kText, "Only the events that pass this cut"};

std::vector<Parameter> with_scope(std::vector<Parameter> own) {
  own.insert(own.end(), {{"mask", kText, "The text of a golden JSON or a GoodRunsList"},
                         {"mask_data", kFlag, "Whether simulated events pass whatever the mask says"},
                         {"shard", kText, "I/N: only share I of N, from 0"},
                         kVersion});
  return own;
}

HttpResponse answer_health(Exchange& exchange) { return {200, exchange.route.content_type, "ok\n"}; }

HttpResponse answer_metrics(Exchange& exchange) {
  return {200, exchange.route.content_type, exchange.context.metrics.text(exchange.context)};
}

std::vector<Route> make_routes() {
  const std::string dataset = "/api/v1/datasets/{name}";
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
      {"count", dataset + "/count", kGetOrPost, answer_count, kJson, "Count the events that pass a cut",
       with_scope({kCut})},
      {"select", dataset + "/select", kGetOrPost, answer_select, kJsonLines, "List the events that pass a cut",
       with_scope({kCut, kColumns, kFormat, kOffset, kLimit})},
      {"pick",
       dataset + "/pick",
       kGetOrPost,
       answer_pick,
       kJsonLines,
       "Find events by id",
       {kIds, kIdList, kColumns, kFormat, kOffset, kLimit, kVersion}},
      {"hist", dataset + "/hist", kGetOrPost, answer_histogram, kJson, "Fill a histogram",
       with_scope({{"expr", kText, "A branch or an expression", true},
                   kCut,
                   kWeight,
                   {"bins", kNumber, "By default about 20"},
                   {"edges", kTexts, "Two numbers are the ends of equal bins, and more are all edges"}})},
      {"cutflow", dataset + "/cutflow", kGetOrPost, answer_cutflow, kJson,
       "Count the events left after each cut in turn",
       with_scope({{"cuts", kTexts, "In their order, with commas between them", true}, kWhere, kWeight})},
      {"overlap", dataset + "/overlap", kGetOrPost, answer_overlap, kJson,
       "Count the events that pass each pair of cuts",
       with_scope({{"cuts", kTexts, "Cuts, or globs of flags", true}, kWhere, kWeight})},
      {"range", dataset + "/range", kGetOrPost, answer_range, kJson, "The least and the greatest finite value",
       with_scope({{"expr", kText, "A branch or an expression", true}, kCut})},
      {"skim", dataset + "/skim.root", kGetOrPost, answer_skim, kRootFile,
       "The events that pass a cut, or have some ids, as a ROOT file. Takes HEAD and Range",
       with_scope({kCut,
                   kIds,
                   kIdList,
                   {"branches", kTexts, "Globs of the branches to keep"},
                   {"unique", kFlag, "Of events with the same id, keep the first"}})},
      {"file",
       dataset + "/files/{number}",
       kGet,
       answer_file,
       kRootFile,
       "An original file. Takes HEAD and Range",
       {kVersion}},
      {"events",
       dataset + "/events",
       kPost,
       answer_call,
       kCallContentType,
       "Chunks of events, for skimdex's own client",
       {},
       true,
       kCallContentType},
      {"call",
       dataset + "/call",
       kPost,
       answer_call,
       kCallContentType,
       "That client's other calls",
       {},
       true,
       kCallContentType},
      {"packs", "/api/v1/packs", kGet, answer_packs, kJson, "The names of the packs"},
      {"pack",
       pack,
       kGet,
       answer_pack_listing,
       kJsonLines,
       "A pack's files",
       {{"pattern", kText, "A name, a folder or a glob"}}},
      {"packed_file", pack + "/files/{path}", kGet, answer_packed_file, kRootFile,
       "A packed file. Takes HEAD and Range"},
      {"pack_objects", pack + "/objects/{folder}", kGet, answer_pack_objects, kText8,
       "The names of its stored objects"},
      {"pack_object", pack + "/objects/{folder}/{object}", kGet, answer_pack_object, kRootFile,
       "One of them. Takes HEAD and Range"},
      {"rules", "/api/v1/rules", kGetPutOrDelete, answer_rules, kYaml, "Your own rules", {}, true, kYaml},
      {"firings",
       "/api/v1/rules/firings",
       kGet,
       answer_firings,
       kJson,
       "Their latest firings, and the actions that wait",
       {{"after", kNumber, "Only those with a greater number"}}},
      {"post",
       "/api/v1/events",
       kPost,
       answer_posted_events,
       kJson,
       "Give your rules events, and get the firings",
       {},
       true,
       kJsonLines},
  };
}

Json schema_of(const Parameter& parameter) {
  if (parameter.type == kTexts) return {{"type", "array"}, {"items", {{"type", "string"}}}};
  return {{"type", parameter.type == kNumber ? "integer" : parameter.type == kFlag ? "boolean" : "string"}};
}

Json operation_of(const Route& route, const std::string& method) {
  const bool is_post = method == "post" || method == "put";
  const char* answer_type = route.methods == kGetPutOrDelete && method != "get" ? kJson : route.content_type;
  Json operation{{"operationId", std::string(route.name) + (method == "get" ? "" : "_" + method)},
                 {"summary", route.summary}};
  Json& parameters = operation["parameters"] = Json::array();
  for (const Parameter& place : {Parameter{"name", kText, "Of a dataset or pack"},
                                 {"number", kNumber, "Of a file, from 0"},
                                 {"file", kText, "Of the page"},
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
  Json body{{"type", "object"}, {"additionalProperties", false}};
  for (const Parameter& own : route.parameters) {
    (body["properties"][own.name] = schema_of(own))["description"] = own.description;
    if (own.is_required) body["required"].push_back(own.name);
    if (is_post) continue;
    parameters.push_back({{"name", own.name},
                          {"in", "query"},
                          {"required", own.is_required},
                          {"description", own.description},
                          {"schema", schema_of(own)}});
    if (own.type == kTexts) parameters.back()["explode"] = false;
  }
  if (is_post && route.body_type != nullptr) {
    operation["requestBody"]["content"][route.body_type] = Json::object();
  } else if (is_post) {
    operation["requestBody"]["content"][kJson]["schema"] = body;
  }
  operation["responses"]["200"] = {{"description", "The answer"}, {"content", {{answer_type, Json::object()}}}};
  operation["responses"]["default"]["$ref"] = "#/components/responses/error";
  if (!route.needs_token) operation["security"] = Json::array();
  return operation;
}

}  // namespace

std::vector<std::string> Route::method_names() const {
  if (methods == kPost) return {"POST"};
  if (methods == kGetPutOrDelete) return {"GET", "HEAD", "PUT", "DELETE"};
  if (methods == kGetOrPost) return {"GET", "HEAD", "POST"};
  return {"GET", "HEAD"};
}

std::span<const Route> routes() {
  static const std::vector<Route> kRoutes = make_routes();
  return kRoutes;
}

HttpResponse answer_openapi(Exchange& /*exchange*/) {
  Json api = Json::parse(R"({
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
  for (const Route& route : routes()) {
    for (const std::string& method : route.method_names()) {
      if (method != "HEAD") api["paths"][route.path][lower_case(method)] = operation_of(route, lower_case(method));
    }
  }
  return {200, kJson, api.dump(1) + "\n"};
}

}  // namespace skimdex
