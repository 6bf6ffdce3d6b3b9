#pragma once

#include "base/source.h"
#include "server/http.h"

namespace skimdex::server {

struct RangedFile {
  std::uint64_t size = 0;
  /// With its quotes.
  std::string etag;
  /// Gives these ranges one after the other, which together have at most `piece_bytes`.
  std::function<std::string(const std::vector<EntryRange>&)> read;
  std::uint64_t piece_bytes = 256 << 10;
};

/// Whether a reader goes on with a file that it has opened. ROOT and uproot open one with HEAD, or a range from byte 0.
inline bool is_amid_file(const HttpRequest& request) { return !request.ranges.empty() && request.ranges[0].first != 0; }

/// Obeys Range, If-Range, If-Match and If-None-Match. Several ranges come as they were asked for: in that order, and
/// not joined.
HttpResponse respond_with(RangedFile file, const HttpRequest& request);

}  // namespace skimdex::server
