#include "records/splitter.h"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include "base/checksum.h"
#include "base/cursor.h"
#include "base/fail.h"
#include "base/text.h"

namespace skimdex::records {
namespace {

constexpr std::size_t kMaxLinesInRow = 200;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kStreamVersionAt = 5;

/// The checksum covers the size too, so that a run of zeros is not a valid frame.
std::uint32_t frame_checksum(std::string_view envelope) {
  const auto size = static_cast<std::uint32_t>(envelope.size());
  return crc_of(envelope, crc_of({reinterpret_cast<const char*>(&size), sizeof size}));
}

bool has_no_cells(std::string_view line) { return line.find_first_not_of(",;\t| \"") == std::string_view::npos; }

}  // namespace

std::string RawRecord::place() const {
  if (number == 0) return origin->name;
  const char* unit = origin->encoding == Encoding::kStream   ? "byte"
                     : origin->encoding == Encoding::kCustom ? "event"
                                                             : "line";
  return fmt::format(FMT_COMPILE("{}, {} {}"), origin->name, unit, number);
}

void append_frame(std::string_view envelope, std::string& out) {
  if (envelope.size() > kLargestFrameBytes)
    fail(ErrorCode::kUnsupported, "it has {} bytes, and a stream's limit is {}", envelope.size(), kLargestFrameBytes);
  out += bytes_of(std::array{static_cast<std::uint32_t>(envelope.size()), frame_checksum(envelope)});
  out += envelope;
}

Splitter::Splitter(std::string name, std::optional<Encoding> encoding, std::uint64_t position)
    : origin_(std::make_shared<RecordOrigin>()), expected_(encoding), has_started_(position > 0), position_(position) {
  origin_->name = std::move(name);
  origin_->encoding = encoding.value_or(Encoding::kJsonLines);
}

Splitter::Splitter(std::string name, CsvHeader header) : Splitter(std::move(name), Encoding::kCsv) {
  origin_->header = std::move(header);
}

bool Splitter::start(bool is_at_end) {
  const auto may_become = [&](std::string_view mark) {
    return buffer_.size() < mark.size() && mark.starts_with(buffer_);
  };
  if (buffer_.empty() || (!is_at_end && (may_become(kStreamMagic) || may_become(kByteOrderMark)))) return false;
  if (buffer_.starts_with(kStreamMagic) || may_become(kStreamMagic)) {
    origin_->encoding = Encoding::kStream;
  } else if (buffer_.starts_with(kStreamMagic.substr(0, kStreamVersionAt))) {
    fail(ErrorCode::kUnsupported, "{} is a stream of a later release, or was copied as text", origin_->name);
  } else if (expected_ == Encoding::kStream) {
    fail(ErrorCode::kBadRequest, "{} is not a stream file", origin_->name);
  } else {
    const std::string_view first = std::string_view(buffer_).substr(0, 64);
    buffer_.erase(0, first.size() - utf8_text(first, origin_->name).size());
  }
  return has_started_ = true;
}

void Splitter::feed(std::string_view bytes, std::vector<RawRecord>& records) {
  if (is_lost_) return;
  buffer_ += bytes;
  if (!has_started_ && !start(false)) return;
  origin_->encoding == Encoding::kStream ? split_frames(records) : split_lines(false, records);
}

void Splitter::finish(std::vector<RawRecord>& records) {
  if (is_lost_ || (!has_started_ && !start(true))) return;
  if (origin_->encoding != Encoding::kStream) {
    split_lines(true, records);
    while (!open_row_.empty()) drop_open_row(records);
  } else if (!buffer_.empty()) {
    records.push_back({origin_, position_, "",
                       fmt::format("{} {} into an event; all before it are whole", kStreamEndsEarly,
                                   counted(std::exchange(buffer_, {}).size(), "byte"))});
  }
}

void Splitter::split_frames(std::vector<RawRecord>& records) {
  std::string_view rest = buffer_;
  while (rest.size() >= kFrameHeaderBytes) {
    std::size_t frame_bytes = kStreamMagic.size();
    // Streams may be joined with `cat`.
    if (!rest.starts_with(kStreamMagic)) {
      const auto [size, sum] = Cursor(rest).fixed<std::array<std::uint32_t, 2>>();
      frame_bytes = kFrameHeaderBytes + size;
      if (size <= kLargestFrameBytes && rest.size() < frame_bytes) break;
      const std::string_view envelope = rest.substr(kFrameHeaderBytes, size);
      const bool is_damaged = size > kLargestFrameBytes || frame_checksum(envelope) != sum;
      is_lost_ = size > kLargestFrameBytes || (is_damaged && was_last_frame_damaged_);
      was_last_frame_damaged_ = is_damaged;
      records.push_back({origin_, position_, std::string(is_damaged ? "" : envelope)});
      if (is_damaged)
        records.back().fault = is_lost_ ? "the stream is damaged, and no more can be read" : "it is damaged";
      if (is_lost_) break;
    }
    rest.remove_prefix(frame_bytes);
    position_ += frame_bytes;
  }
  buffer_.erase(0, buffer_.size() - rest.size());
}

void Splitter::split_lines(bool is_at_end, std::vector<RawRecord>& records) {
  const std::string_view all = buffer_;
  std::size_t begin = 0;
  std::size_t feed = all.find('\n', searched_);
  for (std::size_t from = searched_;; from = begin) {
    if (feed < from) feed = all.find('\n', from);
    const std::size_t end = std::min(feed, all.substr(0, feed).find('\r', from));
    if (end == std::string_view::npos) break;
    const bool ends_pair = is_after_carriage_return_ && end == begin && end == feed;
    if (!ends_pair) take_line(all.substr(begin, end - begin), records);
    is_after_carriage_return_ = end != feed;
    begin = end + 1;
  }
  if (begin < all.size() && (is_at_end || is_in_overlong_line_ || all.size() - begin > kLongestLineBytes)) {
    take_line(all.substr(std::exchange(begin, all.size())), records);
    is_in_overlong_line_ = true;
    is_after_carriage_return_ = false;
  }
  searched_ = buffer_.erase(0, begin).size();
}

void Splitter::take_line(std::string_view line, std::vector<RawRecord>& records) {
  if (std::exchange(is_in_overlong_line_, false)) return;
  ++lines_;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.size() > kLongestLineBytes) {
    records.push_back({origin_, lines_, "", fmt::format("the line has more than {} MiB", kLongestLineBytes >> 20)});
  } else if (origin_->encoding == Encoding::kCsv) {
    take_csv_line(line, lines_, records);
  } else if (!trimmed(line).empty()) {
    records.push_back({origin_, lines_, std::string(line)});
  }
}

void Splitter::take_csv_line(std::string_view line, std::uint64_t number, std::vector<RawRecord>& records) {
  if (number == origin_->header.line) header_line_ = line;
  if (number <= origin_->header.line || (open_row_.empty() && (has_no_cells(line) || line == header_line_))) return;
  const bool has_quote = line.find('"') != std::string_view::npos;
  if (open_row_.empty() && !has_quote) return records.push_back({origin_, number, std::string(line)});
  if (open_row_.empty()) open_row_line_ = number;
  open_row_.emplace_back(line);
  if (open_row_.size() > kMaxLinesInRow) return drop_open_row(records);
  if (!has_quote) return;
  std::string row = fmt::format("{}", fmt::join(open_row_, "\n"));
  std::vector<std::string> cells;
  const CsvRowState state = split_cells(row, origin_->header.delimiter, cells);
  if (state == CsvRowState::kInsideQuotes && row.size() <= kLongestLineBytes) return;
  if (open_row_.size() > 1 && (state != CsvRowState::kComplete || cells.size() != origin_->header.names.size()))
    return drop_open_row(records);
  records.push_back({origin_, open_row_line_, std::move(row)});
  open_row_.clear();
}

void Splitter::drop_open_row(std::vector<RawRecord>& records) {
  const std::vector<std::string> lines = std::exchange(open_row_, {});
  const std::uint64_t first = open_row_line_;
  records.push_back({origin_, first, "", "its quotes do not pair up"});
  for (std::size_t i = 1; i < lines.size(); ++i) take_csv_line(lines[i], first + i, records);
}

}  // namespace skimdex::records
