// One table drives the routing, the checks on parameters, and the OpenAPI description.
#pragma once

#include <span>

#include "server/request_job.h"
#include "verbs/verb.h"

namespace skimdex::server {

struct Route;

/// A request that has been routed and admitted. Its arguments include the path parameters.
struct Exchange : verbs::Arguments {
  Context& context;
  const HttpRequest& request;
  const Route& route;
  std::string user;
  /// The path parameters, keyed by the names in the route's braces.
  std::map<std::string, std::string> path_parameters;
  /// Only a route with a `body_type` has a body.
  std::string body;

  /// Takes the arguments from the query and from `text`, which is JSON or a form. Throws if the route does not take
  /// them.
  void take_arguments(const std::string& text);

  /// Returns the cut in the parameter `name`, with the mask and the shard.
  [[nodiscard]] Cut cut(const std::string& name = "cut") const;
  /// Returns the ids in `ids` and `list`, of which there is at least one, or nothing if neither was given.
  [[nodiscard]] std::optional<std::vector<std::string>> ids() const;
  [[nodiscard]] DatasetChoice choice() const;
  [[nodiscard]] expr::RequestLanguage language() const;
  /// Opens the dataset of the path, with the request's definitions and dialect.
  Dataset open(RequestJob& job) const {
    Dataset dataset = job.open(choice(), language());
    require_fingerprint(job);
    return dataset;
  }
  /// Throws if the request has a `fingerprint`, and the version that the job has opened has another.
  void require_fingerprint(const RequestJob& job) const;

  [[nodiscard]] std::shared_ptr<RequestJob> start(Gate& gate, RequestJob::Work work) const {
    return std::make_shared<RequestJob>(context, gate, user, std::move(work));
  }
};

struct Route {
  enum class Methods : std::uint8_t { kGet, kGetOrPost, kPost, kGetPutOrDelete };

  /// Labels the route in the metrics and in the OpenAPI description.
  const char* name;
  /// A pattern such as /web/{file}. A final {path} matches the whole rest of the path.
  std::string path;
  Methods methods;
  std::function<HttpResponse(Exchange&)> handle;
  const char* content_type;
  const char* summary;
  std::vector<verbs::Parameter> parameters;
  bool needs_token = true;
  /// If set, the request's body has this content type, and is not parsed for parameters.
  const char* body_type = nullptr;
  /// Whether its answer depends on nothing but its parameters and one version of a dataset.
  bool is_fixed_by_version = false;

  [[nodiscard]] std::vector<std::string> method_names() const;
};

inline constexpr const char* kJson = "application/json";
inline constexpr const char* kJsonLines = "application/jsonl";

/// Returns the routes of the core.
std::vector<Route> core_routes();

/// Returns `text` as a JSON string in ASCII, which is also safe in a header.
std::string json_quoted(std::string_view text);

/// Returns `answer` as one line of JSON.
std::string line_of(const verbs::Json& answer);

/// Adds the Skimdex-Version and Skimdex-Notice headers.
void add_answer_headers(HttpResponse& response, std::uint64_t version, const std::vector<std::string>& notices);

/// Runs `work` to its end before responding, so that a failure can still set the status.
HttpResponse spooled(Exchange& exchange, const char* content_type, const RequestJob::Work& work);

/// Responds with the JSON object {key: [names]}.
HttpResponse list_of_names(Exchange& exchange, const char* key,
                           const std::function<std::vector<std::string>(const RunOptions&)>& find_names);

HttpResponse answer_page(Exchange& exchange);
HttpResponse answer_page_file(Exchange& exchange);
HttpResponse answer_user(Exchange& exchange);
HttpResponse answer_explore(Exchange& exchange);
HttpResponse answer_titles(Exchange& exchange);
HttpResponse answer_download(Exchange& exchange);
HttpResponse answer_ticket(Exchange& exchange);
HttpResponse answer_datasets(Exchange& exchange);
HttpResponse answer_description(Exchange& exchange);
HttpResponse answer_verb(const verbs::Verb& verb, Exchange& exchange);
HttpResponse answer_check(Exchange& exchange);
HttpResponse answer_lumis(Exchange& exchange);
HttpResponse answer_select(Exchange& exchange);
HttpResponse answer_pick(Exchange& exchange);
HttpResponse answer_duplicates(Exchange& exchange);
HttpResponse answer_compare(Exchange& exchange);
HttpResponse answer_skim(Exchange& exchange);
HttpResponse answer_skims(Exchange& exchange);
HttpResponse answer_columns(Exchange& exchange);
HttpResponse answer_entry_list(Exchange& exchange);
HttpResponse answer_boss_tags(Exchange& exchange);
HttpResponse answer_histogram_file(const verbs::Verb& verb, Exchange& exchange);
HttpResponse answer_plots(Exchange& exchange);
HttpResponse answer_file(Exchange& exchange);
HttpResponse answer_call(Exchange& exchange);
HttpResponse answer_packs(Exchange& exchange);
HttpResponse answer_pack_listing(Exchange& exchange);
HttpResponse answer_packed_file(Exchange& exchange);
HttpResponse answer_pack_objects(Exchange& exchange);
HttpResponse answer_pack_object(Exchange& exchange);
HttpResponse answer_openapi(Exchange& exchange);

}  // namespace skimdex::server
