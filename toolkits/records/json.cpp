#include "records/json.h"

#include <simdjson.h>

#include <array>
#include <charconv>
#include <cmath>
#include <pugixml.hpp>
#include <sstream>
#include <unordered_map>

#include "base/fail.h"
#include "base/text.h"
#include "records/field.h"

namespace skimdex::records {
namespace {

using simdjson::dom::element_type;
using JsonNode = simdjson::dom::element;

/// The result is valid until this thread parses again.
simdjson::simdjson_result<JsonNode> parse_json(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  return parser.parse(text.begin(), text.size());
}

bool is_nested(JsonNode node) { return node.is_array() || node.is_object(); }

/// `Result` is a Scalar or a FieldValue.
template <typename Result>
Result scalar_in(JsonNode node) {
  switch (node.type()) {
    case element_type::BOOL: return node.get_bool().value_unsafe();
    case element_type::INT64: return node.get_int64().value_unsafe();
    case element_type::UINT64: return node.get_uint64().value_unsafe();
    case element_type::DOUBLE: return node.get_double().value_unsafe();
    case element_type::STRING: break;
    default: return {};
  }
  // JSON has no NaN or infinity, so these strings stand for them.
  const std::string_view text = node.get_string().value_unsafe();
  if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (text == "inf" || text == "-inf") return text == "inf" ? HUGE_VAL : -HUGE_VAL;
  return std::string(text);
}

/// Turns NaN and infinities back into strings if the array holds other strings.
std::vector<Scalar> with_one_kind(std::vector<Scalar> elements) {
  if (std::ranges::none_of(elements, [](const Scalar& each) { return std::holds_alternative<std::string>(each); }))
    return elements;
  for (Scalar& element : elements) {
    const auto* real = std::get_if<double>(&element);
    if (real != nullptr && !std::isfinite(*real)) element = std::string(non_finite_text(*real));
  }
  return elements;
}

FieldValue value_in(JsonNode node) {
  if (!is_nested(node)) return scalar_in<FieldValue>(node);
  if (node.is_object()) return JsonText{simdjson::minify(node)};
  std::vector<Scalar> elements;
  for (const JsonNode item : simdjson::dom::array(node)) {
    if (is_nested(item)) return JsonText{simdjson::minify(node)};
    elements.push_back(scalar_in<Scalar>(item));
  }
  return with_one_kind(std::move(elements));
}

std::optional<JsonNode> member_of(JsonNode node, std::string_view path) {
  JsonNode member;
  if (node.at_key(path).get(member) == simdjson::SUCCESS) return member;
  const std::size_t dot = path.find('.');
  if (dot == std::string_view::npos || node.at_key(path.substr(0, dot)).get(member) != simdjson::SUCCESS) return {};
  return member_of(member, path.substr(dot + 1));
}

std::optional<FieldValue> values_under(JsonNode node, std::string_view path) {
  if (const std::optional<JsonNode> member = member_of(node, path)) return value_in(*member);
  if (!node.is_array()) {
    const std::size_t dot = path.find('.');
    const std::optional<JsonNode> inner =
        dot == std::string_view::npos ? std::nullopt : member_of(node, path.substr(0, dot));
    return inner ? values_under(*inner, path.substr(dot + 1)) : std::nullopt;
  }
  std::vector<Scalar> elements;
  for (const JsonNode item : simdjson::dom::array(node)) {
    const std::optional<JsonNode> member = member_of(item, path);
    if (member && is_nested(*member)) return JsonText{simdjson::minify(node)};
    elements.push_back(member ? scalar_in<Scalar>(*member) : Scalar());
  }
  return with_one_kind(std::move(elements));
}

/// Calls `visitor(path, node)` for each value under `node` that is not an object.
template <typename Visitor>
void for_each_leaf(const std::string& path, JsonNode node, const Visitor& visitor) {
  if (!node.is_object()) return visitor(path, node);
  for (const auto [key, member] : simdjson::dom::object(node))
    for_each_leaf(fmt::format("{}.{}", path, key), member, visitor);
}

/// Adds one array field for each member of a list of objects. Returns false if `list` is not such a list.
bool add_members_of_items(const std::string& path, JsonNode list, std::vector<Field>& fields) {
  constexpr std::size_t kMaxElements = 16 << 20;
  if (!list.is_array()) return false;
  std::size_t count = 0;
  std::vector<std::pair<std::string, std::vector<Scalar>>> members;
  std::unordered_map<std::string, std::size_t> places;
  const auto require_within_limit = [&] {
    if (members.size() * count > kMaxElements)
      fail(ErrorCode::kDamaged, "the members of {} would have over {} elements", path, kMaxElements);
  };
  for (const JsonNode item : simdjson::dom::array(list)) {
    if (!item.is_object() && !item.is_null()) return false;
    ++count;
    if (item.is_null()) continue;
    for_each_leaf(path, item, [&](const std::string& name, JsonNode leaf) {
      const auto [place, is_new] = places.try_emplace(name, members.size());
      if (is_new) members.emplace_back(name, std::vector<Scalar>());
      require_within_limit();
      std::vector<Scalar>& elements = members[place->second].second;
      elements.resize(count);
      elements.back() = leaf.is_array() ? Scalar(simdjson::minify(leaf)) : scalar_in<Scalar>(leaf);
    });
  }
  require_within_limit();
  for (auto& [name, elements] : members) {
    elements.resize(count);
    fields.push_back({std::move(name), with_one_kind(std::move(elements))});
  }
  return !members.empty();
}

const char* json_error_cause(std::string_view text, simdjson::error_code error, bool may_be_array) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  const bool is_array = may_be_array && text.starts_with('[');
  return error == simdjson::UTF8_ERROR         ? "it is not UTF-8"
         : error == simdjson::BIGINT_ERROR     ? "an integer needs more than 64 bits; put it in quotes"
         : error == simdjson::DEPTH_ERROR      ? "it is nested too deep"
         : has("NaN") || has("Infinity")       ? "JSON has no NaN or Infinity; write null"
         : error == simdjson::NUMBER_ERROR     ? "a number is malformed or too large"
         : is_array && !text.ends_with(']')    ? "it does not end with ]"
         : !is_array && !text.starts_with('{') ? "it does not start with {"
         : !is_array && !text.ends_with('}')   ? "it does not end with }"
         : has("{'")                           ? "JSON takes double quotes"
                                               : "a comma, colon, quote or value is wrong";
}

/// Returns true if the first value spans lines. If the second line starts an object, the first is a truncated record.
bool is_spread_over_lines(std::string_view text) {
  const std::size_t end = text.find('\n');
  const std::string_view line = trimmed(text.substr(0, end));
  if (end == std::string_view::npos || line.ends_with('}') || line.ends_with(']')) return false;
  return line.starts_with('[') || (line.starts_with('{') && text[end + 1] != '{');
}

template <typename Variant>
void append_any(const Variant& value, std::string& out) {
  std::visit(
      [&]<typename Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          out += "null";
        } else if constexpr (std::is_same_v<Held, bool>) {
          out += held ? "true" : "false";
        } else if constexpr (std::is_same_v<Held, std::string>) {
          append_json_text(held, out);
        } else if constexpr (std::is_same_v<Held, JsonText>) {
          // The text may come from a plug-in, so it is validated.
          JsonNode node;
          parse_json(held.text).get(node) == simdjson::SUCCESS ? static_cast<void>(out += simdjson::minify(node))
                                                               : append_json_text(held.text, out);
        } else if constexpr (std::is_same_v<Held, std::vector<Scalar>>) {
          out += '[';
          for (const Scalar& element : held) append_any(element, &element == held.data() ? out : out += ',');
          out += ']';
        } else if (!std::isfinite(static_cast<double>(held))) {
          append_json_text(non_finite_text(static_cast<double>(held)), out);
        } else {
          std::array<char, 32> room;
          const std::string_view digits(room.data(), std::to_chars(room.begin(), room.end(), held).ptr);
          out += digits;
          if (std::is_same_v<Held, double> && digits.find_first_of(".e") == std::string_view::npos) out += ".0";
        }
      },
      value);
}

/// XML cannot hold most control characters. Text that has them is JSON-escaped, and flagged by the attribute `mark`.
std::string xml_text(std::string_view text, const char* mark, pugi::xml_node element) {
  const bool needs_escapes =
      text.find("\uFFFE") != std::string_view::npos || text.find("\uFFFF") != std::string_view::npos ||
      std::ranges::any_of(text, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; });
  if (!needs_escapes) return std::string(text);
  element.append_attribute(mark) = true;
  std::string json;
  append_json_text(text, json);
  for (const auto& [bytes, escape] : {std::pair{"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"}}) {
    for (std::size_t at = 0; (at = json.find(bytes, at)) != std::string::npos;) json.replace(at, 3, escape);
  }
  return json.substr(1, json.size() - 2);
}

const char* xml_name(JsonNode node) {
  switch (node.type()) {
    case element_type::OBJECT: return "map";
    case element_type::ARRAY: return "array";
    case element_type::STRING: return "string";
    case element_type::BOOL: return "boolean";
    case element_type::NULL_VALUE: return "null";
    default: return "number";
  }
}

pugi::xml_node append_xml(JsonNode node, pugi::xml_node parent) {
  pugi::xml_node element = parent.append_child(xml_name(node));
  if (node.is_object()) {
    for (const auto [key, value] : simdjson::dom::object(node)) {
      pugi::xml_node member = append_xml(value, element);
      member.prepend_attribute("key") = xml_text(key, "escaped-key", member).c_str();
    }
  } else if (node.is_array()) {
    for (const JsonNode item : simdjson::dom::array(node)) append_xml(item, element);
  } else if (!node.is_null()) {
    element.text() =
        (node.is_string() ? xml_text(node.get_string().value_unsafe(), "escaped", element) : simdjson::minify(node))
            .c_str();
  }
  return element;
}

}  // namespace

Event event_from_json(std::string_view text) {
  simdjson::dom::object object;
  if (const simdjson::error_code error = parse_json(text).get(object))
    fail(ErrorCode::kDamaged, "not one JSON object: {}", json_error_cause(trimmed(text), error, false));
  Event event;
  event.fields.reserve(object.size());
  for (const auto [key, value] : object) event.fields.push_back({std::string(key), value_in(value)});
  require_distinct_names(event);
  return event;
}

std::optional<std::vector<std::string>> json_items(std::string_view text, std::size_t most) {
  JsonNode whole;
  const simdjson::error_code error = parse_json(text).get(whole);
  if (error != simdjson::SUCCESS && is_spread_over_lines(trimmed(text)))
    fail(ErrorCode::kDamaged, "not one JSON document: {}", json_error_cause(trimmed(text), error, true));
  if (error != simdjson::SUCCESS || !is_nested(whole)) return std::nullopt;
  if (whole.is_object()) return std::vector{simdjson::minify(whole)};
  std::vector<std::string> items;
  for (const JsonNode item : simdjson::dom::array(whole)) {
    if (items.size() < most) items.push_back(simdjson::minify(item));
  }
  return items;
}

std::optional<FieldValue> json_member(std::string_view text, std::string_view path) {
  JsonNode node;
  return parse_json(text).get(node) == simdjson::SUCCESS ? values_under(node, path) : std::nullopt;
}

std::vector<Field> flattened(std::span<const Field> nested) {
  Event flat;
  bool has_members = false;
  for (const Field& field : nested) {
    const auto* json = std::get_if<JsonText>(&field.value);
    JsonNode node;
    if (json == nullptr || parse_json(json->text).get(node) != simdjson::SUCCESS) {
      flat.fields.push_back(field);
      continue;
    }
    has_members = true;
    for_each_leaf(field.name, node, [&](const std::string& name, JsonNode leaf) {
      if (!add_members_of_items(name, leaf, flat.fields)) flat.fields.push_back({name, value_in(leaf)});
    });
  }
  if (has_members) require_distinct_names(flat);
  return std::move(flat.fields);
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

void append_json_text(std::string_view text, std::string& out) {
  const bool is_valid = is_utf8(text);
  out += '"';
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || (byte >= 0x80 && !is_valid)) {
      out += fmt::format("\\u{:04x}", byte < ' ' ? byte : 0xfffd);
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

void append_json(const FieldValue& value, std::string& out) { append_any(value, out); }

std::string to_json(const Event& event) {
  std::string json = "{";
  for (const Field& field : event.fields) {
    append_json_text(field.name, json.size() == 1 ? json : json += ',');
    append_json(field.value, json += ':');
  }
  return json += '}';
}

std::string to_xml(const Event& event) {
  pugi::xml_document document;
  std::ostringstream xml;
  append_xml(parse_json(to_json(event)).value(), document).print(xml, "", pugi::format_raw);
  return xml.str();
}

}  // namespace skimdex::records
