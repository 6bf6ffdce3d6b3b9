// Converts events to and from protobuf envelopes. No other file includes protobuf.
#include "pipeline/envelope.h"

#include <array>

#include "records/event_time.h"
#include "records/field.h"
#include "records/json.h"
#include "skimdex/envelope.pb.h"

namespace skimdex::pipeline {
namespace {

/// The names of the values of v1::Envelope::Origin, indexed by value.
constexpr std::array<std::string_view, 4> kOrigins{"", "simulated", "experimental", "raw"};
constexpr records::Nanoseconds kNanosInSecond = 1'000'000'000;

/// `Result` is a Scalar or a FieldValue.
template <typename Result>
Result read_proto_value(const v1::Value& value) {
  switch (value.kind_case()) {
    case v1::Value::KIND_NOT_SET: return {};
    case v1::Value::kFlag: return value.flag();
    case v1::Value::kInteger: return std::int64_t{value.integer()};
    case v1::Value::kLargeInteger:
      if (value.large_integer() > INT64_MAX) return std::uint64_t{value.large_integer()};
      return static_cast<std::int64_t>(value.large_integer());
    case v1::Value::kReal: return value.real();
    case v1::Value::kText: return std::string(value.text());
    case v1::Value::kOtherText: return std::string(value.other_text());
    default: break;
  }
  if constexpr (std::is_same_v<Result, FieldValue>) {
    if (value.has_json()) return JsonText{std::string(value.json())};
    std::vector<Scalar> elements;
    elements.reserve(value.list().values_size());
    for (const v1::Value& element : value.list().values()) elements.push_back(read_proto_value<Scalar>(element));
    return elements;
  }
  fail(ErrorCode::kDamaged, "a list holds another");
}

template <typename Variant>
void write_proto_value(const Variant& from, v1::Value& to) {
  std::visit(
      [&]<typename Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, bool>) {
          to.set_flag(held);
        } else if constexpr (std::is_same_v<Held, std::int64_t>) {
          to.set_integer(held);
        } else if constexpr (std::is_same_v<Held, std::uint64_t>) {
          to.set_large_integer(held);
        } else if constexpr (std::is_same_v<Held, double>) {
          to.set_real(held);
        } else if constexpr (std::is_same_v<Held, std::string>) {
          records::is_utf8(held) ? to.set_text(held) : to.set_other_text(held);
        } else if constexpr (std::is_same_v<Held, JsonText>) {
          records::is_utf8(held.text) ? to.set_json(held.text) : to.set_other_text(held.text);
        } else if constexpr (std::is_same_v<Held, std::vector<Scalar>>) {
          v1::List& list = *to.mutable_list();
          for (const Scalar& element : held) write_proto_value(element, *list.add_values());
        }
      },
      from);
}

void write_proto_field(const std::string& name, const FieldValue& value, v1::Field& to) {
  if (!records::is_utf8(name)) fail(ErrorCode::kDamaged, "the name of a field is not UTF-8");
  to.set_name(name);
  write_proto_value(value, *to.mutable_value());
}

/// Stores `origin` or `summary` in the envelope's dedicated member. Returns false if the field does not fit one.
bool write_dedicated_field(const Field& field, v1::Envelope& envelope) {
  const auto* text = std::get_if<std::string>(&field.value);
  if (text == nullptr) return false;
  const auto* origin = std::ranges::find(kOrigins, *text);
  if (field.name == "origin" && origin != kOrigins.end() && !text->empty()) {
    envelope.set_origin(static_cast<v1::Envelope::Origin>(origin - kOrigins.begin()));
    return true;
  }
  if (field.name != "summary" || !records::is_utf8(*text)) return false;
  envelope.set_summary(*text);
  return true;
}

/// Sets the envelope's time. Returns whether the field can be restored exactly from that time.
bool write_proto_time(const FieldValue& value, v1::Envelope& envelope) try {
  const records::Nanoseconds time = records::time_in(value);
  const records::Nanoseconds nanos = (time % kNanosInSecond + kNanosInSecond) % kNanosInSecond;
  envelope.mutable_time()->set_seconds((time - nanos) / kNanosInSecond);
  envelope.mutable_time()->set_nanos(static_cast<std::int32_t>(nanos));
  return value == FieldValue(records::time_text(time));
} catch (const Error&) {
  // A field named `time` need not hold a time.
  return false;
}

}  // namespace

Event event_from_envelope(std::string_view bytes) {
  google::protobuf::Arena arena;
  v1::Envelope& envelope = *google::protobuf::Arena::Create<v1::Envelope>(&arena);
  if (!envelope.ParseFromString(bytes)) fail(ErrorCode::kDamaged, "it is not a valid skimdex.v1.Envelope");
  Event event;
  event.fields.reserve(envelope.id_size() + envelope.fields_size() + 1);
  for (const auto* fields : {&envelope.id(), &envelope.fields()}) {
    for (const v1::Field& field : *fields)
      event.fields.push_back({std::string(field.name()), read_proto_value<FieldValue>(field.value())});
  }
  for (const v1::Field& field : envelope.id()) event.id.emplace_back(field.name());
  if (envelope.has_time() && event.find("time") == nullptr) {
    const records::Nanoseconds whole = records::time_in(std::int64_t{envelope.time().seconds()});
    event.fields.push_back({"time", records::time_text(whole + envelope.time().nanos())});
  }
  if (envelope.origin() > 0 && std::cmp_less(static_cast<int>(envelope.origin()), kOrigins.size()))
    event.fields.push_back({"origin", std::string(kOrigins[envelope.origin()])});
  if (envelope.has_summary()) event.fields.push_back({"summary", std::string(envelope.summary())});
  records::require_distinct_names(event);
  event.raw = envelope.raw();
  for (const google::protobuf::Any& payload : envelope.payloads())
    event.payloads.emplace_back(std::string(payload.type_url()), std::string(payload.value()));
  return event;
}

std::string envelope_of(const Event& event) {
  google::protobuf::Arena arena;
  v1::Envelope& envelope = *google::protobuf::Arena::Create<v1::Envelope>(&arena);
  for (const std::string& name : event.id) {
    if (const FieldValue* value = event.find(name)) write_proto_field(name, *value, *envelope.add_id());
  }
  for (const Field& field : event.fields) {
    if (std::ranges::count(event.id, field.name) > 0 || write_dedicated_field(field, envelope)) continue;
    if (field.name == "time" && write_proto_time(field.value, envelope)) continue;
    write_proto_field(field.name, field.value, *envelope.add_fields());
  }
  envelope.set_raw(event.raw);
  for (const Payload& payload : event.payloads) {
    google::protobuf::Any& any = *envelope.add_payloads();
    any.set_type_url(payload.type_url());
    any.set_value(payload.bytes());
  }
  return envelope.SerializeAsString();
}

}  // namespace skimdex::pipeline
