#pragma once

#include <optional>
#include <span>

#include "skimdex/event.h"

namespace skimdex {

/// From one JSON object. Throws ErrorCode::kDamaged with the cause.
Event event_from_json(std::string_view text);

/// If all of `text` is one object or one array, then that object, or the array's first `most` items. Throws
/// ErrorCode::kDamaged for a faulty one of several lines, since some of those could pass for records.
std::optional<std::vector<std::string>> json_items(std::string_view text, std::size_t most);

/// What a dotted `path` leads to. In an array of objects, it gives an array.
std::optional<FieldValue> json_member(std::string_view text, std::string_view path);

/// The fields with each member of a nested one as a field of its own, named as in `pay.amount`. A list of objects gives
/// an array for each member. A list within a list stays JSON. Throws ErrorCode::kDamaged if two names then clash.
std::vector<Field> flattened(std::span<const Field> nested);

bool is_utf8(std::string_view text);

/// In text that is not UTF-8, each byte beyond ASCII becomes U+FFFD.
void append_json_text(std::string_view text, std::string& out);
/// NaN and the infinities become the texts "nan", "inf" and "-inf".
void append_json(const FieldValue& value, std::string& out);
/// An object of the fields.
std::string to_json(const Event& event);

/// The same as an element of the form that json-to-xml of XPath 3.1 gives.
std::string to_xml(const Event& event);

}  // namespace skimdex
