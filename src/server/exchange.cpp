// The parameters of a request, and the headers that all answers share.
#include <nlohmann/json.hpp>

#include "analysis/language.h"
#include "base/option_lists.h"
#include "base/text.h"
#include "query/event_id.h"
#include "query/lumi_mask.h"
#include "server/listener.h"
#include "server/routes.h"

namespace skimdex::server {
namespace {

/// nlohmann::ordered_json would take quadratic time for many keys.
using PlainJson = nlohmann::json;

constexpr int kMaxJsonDepth = 8;
constexpr std::size_t kMaxNotices = 5;
constexpr std::size_t kMaxNoticeBytes = 600;

void add_json(const std::string& text, QueryValues& values) {
  std::set<std::string> names;
  const auto vet = [&](int depth, PlainJson::parse_event_t event, const PlainJson& parsed) {
    if (depth == 1 && event == PlainJson::parse_event_t::key && !names.insert(parsed.get<std::string>()).second)
      fail(ErrorCode::kBadRequest, "the parameter {} is given twice", parsed.get<std::string>());
    if (depth > kMaxJsonDepth) fail(ErrorCode::kBadRequest, "the body is nested more than {} deep", kMaxJsonDepth);
    return true;
  };
  try {
    const PlainJson body = PlainJson::parse(text, vet);
    for (const auto& [name, given] : body.items()) {
      // The order of its definitions matters, and an object of JSON has none.
      if ((name == "analysis" || name == "using") && given.is_structured())
        fail(ErrorCode::kBadRequest, "the parameter {} takes the text of an analysis file, as one string", name);
      for (const PlainJson& value : given.is_array() ? given : PlainJson::array({given})) {
        if (!value.is_null()) values.emplace(name, value.is_string() ? value.get<std::string>() : value.dump());
      }
    }
  } catch (const PlainJson::exception& error) {
    fail(ErrorCode::kBadRequest, "the body is not valid JSON: {}", error.what());
  }
}

}  // namespace

std::string json_quoted(std::string_view text) {
  return PlainJson(text).dump(-1, ' ', true, PlainJson::error_handler_t::replace);
}

void add_answer_headers(HttpResponse& response, std::uint64_t version, const std::vector<std::string>& notices) {
  if (version != 0) response.headers.emplace_back("Skimdex-Version", std::to_string(version));
  for (const std::string& notice : std::span(notices).first(std::min(notices.size(), kMaxNotices)))
    response.headers.emplace_back("Skimdex-Notice", json_quoted(notice.substr(0, kMaxNoticeBytes)));
}

void Exchange::take_arguments(const std::string& text) {
  QueryValues given = request.query;
  if (const std::string_view plain = trimmed(utf8_text(text, "the body")); plain.starts_with('{')) {
    add_json(text, given);
  } else {
    given.merge(form_values(std::string(plain)));
  }
  std::vector<std::string> known;
  std::ranges::transform(route.parameters, std::back_inserter(known), &verbs::Parameter::name);
  for (const auto& [name, value] : given) {
    if (std::ranges::count(known, name) > 0) continue;
    const bool may_be_cut = given.contains("cut") || given.contains("cuts") || given.contains("where");
    fail(ErrorCode::kBadRequest, "there is no parameter '{}'{}; this route takes {}", name,
         may_be_cut ? " (in a URL, a cut's && is %26%26, and its + is %2B)" : "",
         known.empty() ? "none" : join_some(known, known.size()));
  }
  for (const verbs::Parameter& parameter : route.parameters) {
    std::vector<std::string> own;
    for (auto [value, end] = given.equal_range(parameter.name); value != end; ++value) own.push_back(value->second);
    if (own.empty() && parameter.is_required)
      fail(ErrorCode::kBadRequest, "the parameter {} is missing", parameter.name);
    if (own.size() > 1 && !parameter.is_list())
      fail(ErrorCode::kBadRequest, "the parameter {} is given twice", parameter.name);
    if (own.empty()) continue;
    if (parameter.is_list()) std::erase(own, "");
    values[parameter.name] = parameter.is_list() ? split_lists(own) : std::move(own);
  }
  for (const auto& [name, place] : path_parameters) values[name] = {place};
}

Cut Exchange::cut(const std::string& name) const {
  Cut cut(text(name));
  if (has("mask")) cut.mask = query::parse_mask(text("mask"), "of the request");
  if (has("shard")) cut.shard = shard_in(text("shard"), "shard");
  cut.masks_only_data = flag("mask_data");
  return cut;
}

std::optional<std::vector<std::string>> Exchange::ids() const {
  if (!has("ids") && !has("list")) return std::nullopt;
  std::vector<std::string> given = list("ids");
  std::ranges::move(query::parse_id_list(text("list"), "the list"), std::back_inserter(given));
  if (given.empty()) fail(ErrorCode::kBadRequest, "there are no ids in the list");
  return given;
}

expr::RequestLanguage Exchange::language() const {
  return analysis::with_names_of(has("using") ? parse_analysis(text("using")) : Analysis(),
                                 expr::RequestLanguage::parse(list("define"), text("dialect")));
}

DatasetChoice Exchange::choice() const {
  DatasetChoice choice = DatasetChoice::of(text("name"));
  if (!has("version")) return choice;
  if (choice.version != 0) fail(ErrorCode::kBadRequest, "the version is given twice");
  choice.version = number("version");
  if (choice.version == 0) fail(ErrorCode::kBadRequest, "versions count from 1");
  return choice;
}

}  // namespace skimdex::server
