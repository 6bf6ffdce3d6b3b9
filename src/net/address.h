// The kinds of address, told apart by their text alone.
#pragma once

#include <string_view>

#include "base/fail.h"

namespace skimdex::net {

/// Returns whether the address starts with a scheme such as s3://, and so is not a plain path.
inline bool is_remote(std::string_view address) {
  const std::size_t colon = address.find("://");
  return colon != std::string_view::npos && colon < address.find('/');
}

inline bool is_url(std::string_view address) {
  return address.starts_with("http://") || address.starts_with("https://");
}

/// Turns the davs:// and dav:// of grid catalogues into https:// and http://. Other addresses stay as they are.
inline std::string with_web_scheme(std::string_view address) {
  const bool is_webdav = address.starts_with("davs://") || address.starts_with("dav://");
  return is_webdav ? fmt::format("http{}", address.substr(std::string_view("dav").size())) : std::string(address);
}

inline bool is_s3(std::string_view address) { return address.starts_with("s3://"); }

inline bool is_xrootd(std::string_view address) {
  return address.starts_with("root://") || address.starts_with("roots://") || address.starts_with("xroot://");
}

inline bool is_packed(std::string_view address) { return address.starts_with("pack://"); }

/// The two parts of pack://STORE//NAME. A name never has two slashes in a row.
struct PackedAddress {
  std::string store;
  std::string name;

  static PackedAddress of(std::string_view address) {
    const std::string_view rest = address.substr(address.find("://") + 3);
    const std::size_t gap = rest.rfind("//");
    if (gap == std::string_view::npos || gap == rest.find("://") + 1) return {std::string(rest), ""};
    return {std::string(rest.substr(0, gap)), std::string(rest.substr(gap + 2))};
  }
  [[nodiscard]] std::string text() const { return fmt::format("pack://{}//{}", store, name); }
};

/// Returns whether reading the address takes a network request. A file in a local pack takes none.
inline bool is_on_server(std::string_view address) {
  return is_remote(address) && (!is_packed(address) || is_remote(PackedAddress::of(address).store));
}

inline void require_local_output(std::string_view output) {
  if (is_remote(output)) fail(ErrorCode::kBadRequest, "{}: an output must be local; copy it there afterwards", output);
}

/// Returns the scheme, host and port of a remote address: all before the slash that starts its path.
inline std::string_view server_of(std::string_view address) {
  return address.substr(0, address.find('/', address.find("://") + 3));
}

/// Returns whether `name` ends in .root, or in .root and numbers, as X.pool.root.1 of a grid job does.
inline bool has_root_ending(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of(".0123456789") + 1);
  return stem.ends_with(".root") && (stem == name || name[stem.size()] == '.');
}

/// Returns whether an http(s) address clearly names a ROOT file. The URL of a served dataset never has a query string.
inline bool is_url_of_file(std::string_view address) {
  const std::string_view path = address.substr(0, address.find('?'));
  return is_url(address) && path != server_of(path) &&
         (path != address || has_root_ending(path) || path.ends_with(".dst") || path.ends_with(".rec"));
}

}  // namespace skimdex::net
