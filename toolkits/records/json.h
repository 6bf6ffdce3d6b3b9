#pragma once

#include <optional>
#include <span>

#include "skimdex/event.h"

namespace skimdex::records {

/// Parses one JSON object. Throws ErrorCode::kDamaged with the cause.
Event event_from_json(std::string_view text);

/// If `text` is a single object or array, returns that object or the array's first `most` items. Throws
/// ErrorCode::kDamaged for a malformed multi-line document, since some of its lines could be mistaken for records.
std::optional<std::vector<std::string>> json_items(std::string_view text, std::size_t most);

/// Returns the member at a dotted `path`. For an array of objects, returns the array of their members.
std::optional<FieldValue> json_member(std::string_view text, std::string_view path);

/// Turns each member of a nested field into a field named like `pay.amount`. A list of objects gives one array for each
/// member, and a list within a list stays JSON. Throws ErrorCode::kDamaged if two names then clash.
std::vector<Field> flattened(std::span<const Field> nested);

bool is_utf8(std::string_view text);

/// Appends `text` as a JSON string. If it is not valid UTF-8, each non-ASCII byte becomes U+FFFD.
void append_json_text(std::string_view text, std::string& out);
/// NaN and the infinities become the texts "nan", "inf" and "-inf".
void append_json(const FieldValue& value, std::string& out);
/// Formats the event's fields as one JSON object.
std::string to_json(const Event& event);

/// Formats the event's fields as an XML element, in the form of XPath 3.1's json-to-xml.
std::string to_xml(const Event& event);

}  // namespace skimdex::records
