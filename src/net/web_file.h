// Reading parts of a file over HTTP.
#pragma once

#include "net/http.h"
#include "net/remote_file.h"

namespace skimdex {

/// With the grid's token or proxy, where the user has one.
std::unique_ptr<RemoteFile> open_web_file(const std::string& url);

/// Throws what a failed link or a status means for any storage server.
[[noreturn]] void fail_for(const Http::Outcome& outcome, std::string_view server, std::string_view cause,
                           std::string_view advice);

struct RangeAnswer {
  Http::Outcome outcome;
  /// These two are set if `is_read`. The bytes are fewer than asked for only where the file ends.
  std::string bytes;
  std::uint64_t file_bytes = 0;
  bool is_read = false;
};

/// One try.
RangeAnswer get_range(const Http& http, const std::string& url, EntryRange bytes);

}  // namespace skimdex
