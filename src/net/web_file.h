// Reading parts of a file over HTTP.
#pragma once

#include "net/http.h"
#include "net/remote_file.h"

namespace skimdex::net {

/// Opens a file at an http(s) URL, with the user's grid token or proxy if there is one.
std::unique_ptr<RemoteFile> open_web_file(const std::string& url);

/// Throws the exception that a failed connection or an HTTP status stands for, for any kind of storage server.
[[noreturn]] void fail_for(const Http::Outcome& outcome, std::string_view server, std::string_view cause,
                           std::string_view advice);

struct RangeAnswer {
  Http::Outcome outcome;
  /// `bytes` and `file_bytes` are valid if `is_read`. There are fewer bytes than requested only where the file ends.
  std::string bytes;
  std::uint64_t file_bytes = 0;
  bool is_read = false;
};

/// Sends one request for a range of bytes, without retries.
RangeAnswer get_range(const Http& http, const std::string& url, EntryRange bytes);

}  // namespace skimdex::net
