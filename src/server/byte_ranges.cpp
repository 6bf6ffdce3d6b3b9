#include "server/byte_ranges.h"

#include "base/checksum.h"
#include "client/wire.h"

namespace skimdex::server {
namespace {

constexpr const char* kContentType = "application/octet-stream";
constexpr std::size_t kMaxRangesInPiece = 256;

/// One part of a response: a byte range, and the multipart header that precedes it.
struct Part {
  std::string head;
  EntryRange bytes;
};

/// Clips the requested ranges to a file of `size` bytes, and drops those outside it.
std::vector<EntryRange> ranges_in(const std::vector<RequestedRange>& asked, std::uint64_t size) {
  std::vector<EntryRange> ranges;
  for (const auto& [first, last] : asked) {
    const EntryRange range = first ? EntryRange{*first, last ? std::min(*last + 1, size) : size}
                                   : EntryRange{size - std::min(last.value_or(size), size), size};
    if (range.begin < range.end) ranges.push_back(range);
  }
  return ranges;
}

class Body {
 public:
  Body(RangedFile file, std::vector<Part> parts) : file_(std::move(file)), parts_(std::move(parts)) {}

  std::string operator()() {
    std::vector<std::string> heads;
    std::vector<EntryRange> ranges;
    for (std::uint64_t room = file_.piece_bytes;
         next_ < parts_.size() && room > 0 && ranges.size() < kMaxRangesInPiece;) {
      EntryRange& rest = parts_[next_].bytes;
      const std::uint64_t size = std::min(room, rest.end - rest.begin);
      heads.push_back(std::exchange(parts_[next_].head, {}));
      ranges.push_back({rest.begin, rest.begin + size});
      rest.begin += size;
      room -= size;
      if (rest.begin == rest.end) ++next_;
    }
    const std::string bytes = file_.read(ranges);
    Cursor in(bytes);
    std::string piece;
    for (std::size_t i = 0; i < ranges.size(); ++i)
      piece.append(heads[i]).append(in.take(ranges[i].end - ranges[i].begin));
    return piece;
  }

 private:
  RangedFile file_;
  std::vector<Part> parts_;
  std::size_t next_ = 0;
};

}  // namespace

HttpResponse respond_with(RangedFile file, const HttpRequest& request) {
  const auto names_it = [&](const char* header) {
    const std::string tags = request.header(header);
    return tags == "*" || tags.find(file.etag) != std::string::npos;
  };
  HttpResponse response;
  response.headers = {{"ETag", file.etag}, {"Accept-Ranges", "bytes"}};
  if (request.headers.contains("if-match") && !names_it("if-match"))
    client::refuse(412, "changed", "the file has another ETag");
  if (names_it("if-none-match")) {
    response.status = 304;
    response.headers.emplace_back("Content-Length", std::to_string(file.size));
    return response;
  }

  const bool wants_ranges =
      !request.ranges.empty() && (!request.headers.contains("if-range") || request.header("if-range") == file.etag);
  const std::vector<EntryRange> ranges = ranges_in(request.ranges, file.size);
  const auto range_text = [&](EntryRange range) {
    return fmt::format("bytes {}-{}/{}", range.begin, range.end - 1, file.size);
  };
  std::vector<Part> parts;
  response.content_type = kContentType;
  // Ranges that overlap could make a small request cost any number of bytes.
  if (!wants_ranges || count_entries(ranges) / 4 > file.size) {
    parts.push_back({"", {0, file.size}});
  } else if (ranges.empty()) {
    response = {416, "application/json",
                fmt::format(R"({{"code":"range","message":"the file has {} bytes"}})", file.size)};
    response.headers.emplace_back("Content-Range", fmt::format("bytes */{}", file.size));
    return response;
  } else if (request.ranges.size() == 1) {
    response.status = 206;
    response.headers.emplace_back("Content-Range", range_text(ranges[0]));
    parts.push_back({"", ranges[0]});
  } else {
    const std::string boundary = unique_name();
    response.status = 206;
    response.content_type = "multipart/byteranges; boundary=" + boundary;
    for (const EntryRange& range : ranges) {
      parts.push_back({fmt::format("\r\n--{}\r\nContent-Type: {}\r\nContent-Range: {}\r\n\r\n", boundary, kContentType,
                                   range_text(range)),
                       range});
    }
    parts.push_back({fmt::format("\r\n--{}--\r\n", boundary)});
  }
  std::uint64_t size = 0;
  for (const Part& part : parts) size += part.head.size() + (part.bytes.end - part.bytes.begin);
  response.size = size;
  response.next_piece = Body(std::move(file), std::move(parts));
  return response;
}

}  // namespace skimdex::server
