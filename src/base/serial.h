// The encoding of stored records and of messages to workers; docs/format.md specifies it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/fail.h"

/// Lists the members of a struct that encode() writes, in order. These are templates, so that they cost no time to
/// compile where the struct is not encoded.
#define SKIMDEX_FIELDS(...)                                                    \
  void visit_fields(const auto& field_visitor) { field_visitor(__VA_ARGS__); } \
  void visit_fields(const auto& field_visitor) const { field_visitor(__VA_ARGS__); }

/// Lists the members that version `format` of the stored format added after those of SKIMDEX_FIELDS. Decoding an older
/// record leaves them at their defaults.
#define SKIMDEX_ADDED_FIELDS(format, ...)                                            \
  static constexpr std::uint32_t kAddedInFormat = format;                            \
  void visit_added_fields(const auto& field_visitor) { field_visitor(__VA_ARGS__); } \
  void visit_added_fields(const auto& field_visitor) const { field_visitor(__VA_ARGS__); }

/// Does the job of SKIMDEX_FIELDS from outside a public struct. It fails to compile if the struct gains a member.
#define SKIMDEX_FIELDS_OF(Type, ...)                                       \
  template <>                                                              \
  inline void serial::put(std::string& out, const Type& value) {           \
    const auto& [__VA_ARGS__] = value;                                     \
    put_each(out, __VA_ARGS__);                                            \
  }                                                                        \
  template <>                                                              \
  inline void serial::get(Cursor& in, std::type_identity_t<Type>& value) { \
    auto& [__VA_ARGS__] = value;                                           \
    get_each(in, __VA_ARGS__);                                             \
  }

namespace skimdex::inline base {

namespace serial {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool kIsA<Template<Args...>, Template> = true;

inline void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

void put_each(std::string& out, const auto&... fields);
void get_each(Cursor& in, auto&... fields);

template <typename T>
void put(std::string& out, const T& value) {
  if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
    put_varint(out, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, __int128_t>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string> || kIsA<T, Buffer>) {
    put_varint(out, value.size());
    out.append(bytes_of(value));
  } else if constexpr (kIsA<T, std::vector> || kIsA<T, std::set>) {
    put_varint(out, value.size());
    for (const auto& item : value) put(out, item);
  } else if constexpr (kIsA<T, std::map>) {
    put_varint(out, value.size());
    for (const auto& [key, item] : value) {
      put(out, key);
      put(out, item);
    }
  } else if constexpr (kIsA<T, std::optional>) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (kIsA<T, std::variant>) {
    put_varint(out, value.index());
    std::visit([&](const auto& held) { put(out, held); }, value);
  } else {
    const auto put_all = [&](const auto&... field) { put_each(out, field...); };
    value.visit_fields(put_all);
    if constexpr (requires { T::kAddedInFormat; }) value.visit_added_fields(put_all);
  }
}

template <typename Variant, std::size_t kIndex = 0>
void select_alternative(Variant& value, std::uint64_t index) {
  if constexpr (kIndex == std::variant_size_v<Variant>) {
    fail(ErrorCode::kDamaged, "a record is of the unknown kind {}", index);
  } else if (index == kIndex) {
    value.template emplace<kIndex>();
  } else {
    select_alternative<Variant, kIndex + 1>(value, index);
  }
}

template <typename T>
void get(Cursor& in, T& value) {
  if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
    value = static_cast<T>(in.varint());
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, __int128_t>) {
    value = in.fixed<T>();
  } else if constexpr (std::is_same_v<T, std::string> || kIsA<T, Buffer>) {
    value.resize(in.count());
    const std::string_view bytes = in.take(bytes_of(value).size());
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(value.data()));
  } else if constexpr (kIsA<T, std::vector>) {
    value.resize(in.count());
    for (auto& item : value) get(in, item);
  } else if constexpr (kIsA<T, std::set>) {
    for (std::size_t left = in.count(); left > 0; --left) {
      typename T::key_type key;
      get(in, key);
      value.insert(std::move(key));
    }
  } else if constexpr (kIsA<T, std::map>) {
    for (std::size_t left = in.count(); left > 0; --left) {
      typename T::key_type key;
      get(in, key);
      get(in, value[key]);
    }
  } else if constexpr (kIsA<T, std::optional>) {
    if (in.varint() != 0) get(in, value.emplace());
  } else if constexpr (kIsA<T, std::variant>) {
    select_alternative(value, in.varint());
    std::visit([&](auto& held) { get(in, held); }, value);
  } else {
    const auto get_all = [&](auto&... field) { get_each(in, field...); };
    value.visit_fields(get_all);
    if constexpr (requires { T::kAddedInFormat; }) {
      if (in.format() >= T::kAddedInFormat) value.visit_added_fields(get_all);
    }
  }
}

void put_each(std::string& out, const auto&... fields) { (put(out, fields), ...); }
void get_each(Cursor& in, auto&... fields) { (get(in, fields), ...); }

}  // namespace serial

template <typename T>
std::string encode(const T& value) {
  std::string bytes;
  serial::put(bytes, value);
  return bytes;
}

/// Decodes a record that was written in version `format` of the stored format. Ignores any bytes after it.
template <typename T>
T decode(std::string_view bytes, std::uint32_t format = Cursor::kLatestFormat) {
  Cursor in(bytes, format);
  T value{};
  serial::get(in, value);
  return value;
}

}  // namespace skimdex::inline base
