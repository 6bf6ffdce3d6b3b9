#pragma once

#include "base/source.h"
#include "server/http.h"

namespace skimdex::server {

struct RangedFile {
  std::uint64_t size = 0;
  /// The entity tag, including its quotes.
  std::string etag;
  /// Returns the bytes of the ranges, concatenated. The ranges total at most `piece_bytes`.
  std::function<std::string(const std::vector<EntryRange>&)> read;
  std::uint64_t piece_bytes = 256 << 10;
};

/// Returns whether the client has opened the file earlier. ROOT and uproot open with HEAD, or a range from byte 0.
inline bool is_follow_up_read(const HttpRequest& request) {
  return !request.ranges.empty() && request.ranges[0].first != 0;
}

/// Returns a response that serves `file`, and obeys Range, If-Range, If-Match and If-None-Match. Multiple ranges are
/// sent in the order of the request, and are not merged.
HttpResponse respond_with(RangedFile file, const HttpRequest& request);

}  // namespace skimdex::server
