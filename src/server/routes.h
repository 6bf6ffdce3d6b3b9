// One table drives the routing, the checks on parameters, and the OpenAPI description.
#pragma once

#include <span>

#include "server/request_job.h"

namespace skimdex {

struct Route;

/// A request that has found its route, and been admitted.
struct Exchange {
  Context& context;
  const HttpRequest& request;
  const Route& route;
  std::string user;
  /// From the path, by the names in the route's braces.
  std::map<std::string, std::string> places;
  QueryValues values;
  /// Of a route with a `body_type`.
  std::string body;

  /// Takes the values from the query and from `text`, which is JSON or a form. Throws if the route does not take them.
  void take_values(const std::string& text);
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  /// Empty if it was not given.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  /// 0 if it was not given.
  [[nodiscard]] std::uint64_t number(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const;
  /// With the mask and the shard.
  [[nodiscard]] Cut cut(const std::string& name = "cut") const;
  /// Of `ids` and `list`. Nothing if neither was given, and else at least one.
  [[nodiscard]] std::optional<std::vector<std::string>> ids() const;
  [[nodiscard]] DatasetChoice choice() const;

  [[nodiscard]] std::shared_ptr<RequestJob> start(Gate& gate, RequestJob::Work work) const {
    return std::make_shared<RequestJob>(context, gate, user, request.has_left, std::move(work));
  }
};

struct Parameter {
  enum class Type : std::uint8_t { kText, kNumber, kFlag, kTexts };

  const char* name;
  Type type;
  const char* description;
  bool is_required = false;
};

struct Route {
  enum class Methods : std::uint8_t { kGet, kGetOrPost, kPost, kGetPutOrDelete };

  /// For the metrics.
  const char* name;
  /// A last step of {path} takes all that follow.
  std::string path;
  Methods methods;
  HttpResponse (*handle)(Exchange&);
  const char* content_type;
  const char* summary;
  std::vector<Parameter> parameters;
  bool needs_token = true;
  /// If it is set, the body is of this type, and holds no parameters.
  const char* body_type = nullptr;

  [[nodiscard]] std::vector<std::string> method_names() const;
};

inline constexpr const char* kJson = "application/json";

std::span<const Route> routes();

/// As a JSON string in ASCII, which a header can hold too.
std::string json_quoted(std::string_view text);

/// Adds the headers that tell of the version and the notices.
void describe_answer(HttpResponse& response, std::uint64_t version, const std::vector<std::string>& notices);

/// The whole answer is there before its status is sent.
HttpResponse spooled(Exchange& exchange, const char* content_type, RequestJob::Work work);

/// An object whose one key has a list of names.
HttpResponse list_of_names(Exchange& exchange, const char* key,
                           const std::function<std::vector<std::string>(const RunOptions&)>& find_names);

HttpResponse answer_page(Exchange& exchange);
HttpResponse answer_page_file(Exchange& exchange);
HttpResponse answer_datasets(Exchange& exchange);
HttpResponse answer_description(Exchange& exchange);
HttpResponse answer_count(Exchange& exchange);
HttpResponse answer_select(Exchange& exchange);
HttpResponse answer_pick(Exchange& exchange);
HttpResponse answer_histogram(Exchange& exchange);
HttpResponse answer_cutflow(Exchange& exchange);
HttpResponse answer_overlap(Exchange& exchange);
HttpResponse answer_range(Exchange& exchange);
HttpResponse answer_skim(Exchange& exchange);
HttpResponse answer_file(Exchange& exchange);
HttpResponse answer_call(Exchange& exchange);
HttpResponse answer_packs(Exchange& exchange);
HttpResponse answer_pack_listing(Exchange& exchange);
HttpResponse answer_packed_file(Exchange& exchange);
HttpResponse answer_pack_objects(Exchange& exchange);
HttpResponse answer_pack_object(Exchange& exchange);
HttpResponse answer_rules(Exchange& exchange);
HttpResponse answer_firings(Exchange& exchange);
HttpResponse answer_posted_events(Exchange& exchange);
HttpResponse answer_openapi(Exchange& exchange);

}  // namespace skimdex
