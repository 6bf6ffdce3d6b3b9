// An event as a pipeline's processors see it. This header needs nothing else of skimdex.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "skimdex/error.h"

namespace skimdex {

/// std::monostate is a missing value. An integer is a std::uint64_t only if a std::int64_t cannot hold it.
using Scalar = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string>;

/// A JSON object, or an array that holds objects or arrays. Expressions reach its members as NAME.MEMBER.
struct JsonText {
  std::string text;

  bool operator==(const JsonText&) const = default;
};

using FieldValue =
    std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, std::vector<Scalar>, JsonText>;

struct Field {
  std::string name;
  FieldValue value;

  bool operator==(const Field&) const = default;
};

/// A user-defined protobuf message. It is parsed on first use, and serialized again only if it was changed.
class Payload {
 public:
  Payload(std::string type_url, std::string bytes) : type_url_(std::move(type_url)), bytes_(std::move(bytes)) {}
  Payload(const Payload& other) : type_url_(other.type_url_), bytes_(other.bytes()) {}
  Payload(Payload&&) noexcept = default;
  Payload& operator=(Payload other) noexcept {
    type_url_.swap(other.type_url_);
    bytes_.swap(other.bytes_);
    message_.swap(other.message_);
    pack_ = other.pack_;
    return *this;
  }

  [[nodiscard]] const std::string& type_url() const { return type_url_; }
  [[nodiscard]] std::string bytes() const { return pack_ != nullptr ? pack_(message_.get()) : bytes_; }

 private:
  friend struct Event;

  template <typename Message>
  [[nodiscard]] bool holds() const {
    return std::string_view(type_url_).substr(type_url_.rfind('/') + 1) == Message::default_instance().GetTypeName();
  }

  template <typename Message>
  Message& unpacked() const {
    if (!message_) {
      auto message = std::make_shared<Message>();
      if (!message->ParseFromString(bytes_)) throw Error(ErrorCode::kDamaged, "its " + type_url_ + " is not valid");
      message_ = std::move(message);
    }
    return *static_cast<Message*>(message_.get());
  }

  std::string type_url_;
  std::string bytes_;
  mutable std::shared_ptr<void> message_;
  /// Serializes the message. It is null until the message may differ from `bytes_`.
  std::string (*pack_)(const void*) = nullptr;
};

struct Event {
  /// No two fields have the same name.
  std::vector<Field> fields;
  /// The names of the fields that identify the event, such as run, spill and event.
  std::vector<std::string> id;
  /// The raw bytes from the detector.
  std::string raw;
  std::vector<Payload> payloads;

  /// Returns the field's value, or null if there is no such field.
  [[nodiscard]] const FieldValue* find(std::string_view name) const {
    const auto field = std::ranges::find(fields, name, &Field::name);
    return field == fields.end() ? nullptr : &field->value;
  }

  void set(std::string_view name, FieldValue value) {
    const auto field = std::ranges::find(fields, name, &Field::name);
    (field == fields.end() ? fields.emplace_back(Field{std::string(name), {}}) : *field).value = std::move(value);
  }

  /// Returns the payload of this type, or null if the event has none.
  template <typename Message>
  [[nodiscard]] const Message* payload() const {
    const auto found = std::ranges::find_if(payloads, &Payload::holds<Message>);
    return found == payloads.end() ? nullptr : &found->template unpacked<Message>();
  }

  /// Returns the payload of this type for changing. Adds an empty one if the event has none.
  template <typename Message>
  Message& changed_payload() {
    auto found = std::ranges::find_if(payloads, &Payload::holds<Message>);
    if (found == payloads.end()) {
      const std::string type(Message::default_instance().GetTypeName());
      found = payloads.emplace(found, "type.googleapis.com/" + type, "");
    }
    Message& message = found->template unpacked<Message>();
    found->pack_ = [](const void* held) { return static_cast<const Message*>(held)->SerializeAsString(); };
    return message;
  }
};

}  // namespace skimdex
