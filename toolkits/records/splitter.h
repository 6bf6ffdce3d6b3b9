// Splits bytes from a file or a socket into records. The records are parsed later, on any thread.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "records/csv.h"
#include "records/event_time.h"

namespace skimdex::records {

/// kCustom marks a source that produces finished events, such as a user's plug-in.
enum class Encoding : std::uint8_t { kJsonLines, kCsv, kStream, kCustom };

/// These bytes start a binary event stream. The digit is the version of the format.
inline constexpr std::string_view kStreamMagic = "\x89SKXS1\r\n";
inline constexpr std::size_t kFrameHeaderBytes = 8;
inline constexpr std::size_t kLargestFrameBytes = 256 << 20;
inline constexpr std::size_t kLongestLineBytes = 16 << 20;

/// The fault of a truncated last frame starts with this text.
inline constexpr std::string_view kStreamEndsEarly = "the stream ends";

struct RecordOrigin {
  std::string name;
  Encoding encoding = Encoding::kJsonLines;
  CsvHeader header;
  /// The topic is empty unless the records came in an MQTT message.
  std::string topic;
};

struct RawRecord {
  std::shared_ptr<const RecordOrigin> origin;
  /// The record's line number, counted from 1. In a stream, it is the byte offset of the frame.
  std::uint64_t number = 0;
  std::string bytes;
  /// Says why the record is invalid, if that is known before it is parsed.
  std::string fault;
  /// The time at which a live source received the record, or 0.
  Nanoseconds arrival = 0;
  /// The record's ascending sequence number in a live run's journal, or 0.
  std::uint64_t sequence = 0;
  /// True if the record already passed through the whole pipeline in a run that was then killed.
  bool is_repeat = false;

  [[nodiscard]] std::string place() const;
};

/// Appends one frame of a stream: the size, a checksum and the serialized event.
void append_frame(std::string_view envelope, std::string& out);

class Splitter {
 public:
  /// Without an `encoding`, the first bytes tell a stream from JSON Lines. `position` is the frame offset to resume at.
  Splitter(std::string name, std::optional<Encoding> encoding, std::uint64_t position = 0);
  /// Makes a splitter for CSV. It must be fed from the first line of the file.
  Splitter(std::string name, CsvHeader header);

  /// feed() and finish() throw ErrorCode::kBadRequest if the input has an entirely different format.
  void feed(std::string_view bytes, std::vector<RawRecord>& records);
  void finish(std::vector<RawRecord>& records);

  /// Returns true if damage hides where the next frame starts, so that nothing more can be read.
  [[nodiscard]] bool is_lost() const { return is_lost_; }
  /// Returns the byte offset after the last frame that was split off a stream.
  [[nodiscard]] std::uint64_t position() const { return position_; }

 private:
  /// Detects the encoding. Returns false if more bytes are needed.
  bool start(bool is_at_end);
  void split_frames(std::vector<RawRecord>& records);
  void split_lines(bool is_at_end, std::vector<RawRecord>& records);
  void take_line(std::string_view line, std::vector<RawRecord>& records);
  void take_csv_line(std::string_view line, std::uint64_t number, std::vector<RawRecord>& records);
  /// Reports the line with the unclosed quote as a fault, and splits the following lines again.
  void drop_open_row(std::vector<RawRecord>& records);

  std::shared_ptr<RecordOrigin> origin_;
  std::optional<Encoding> expected_;
  bool has_started_;
  std::string buffer_;
  std::uint64_t position_;
  bool was_last_frame_damaged_ = false;
  bool is_lost_ = false;

  std::uint64_t lines_ = 0;
  /// This many bytes at the start of `buffer_` are known to hold no line end.
  std::size_t searched_ = 0;
  bool is_after_carriage_return_ = false;
  bool is_in_overlong_line_ = false;
  /// Concatenated exports repeat the header line, and the repeats are skipped.
  std::string header_line_;
  /// These hold the lines of an unfinished CSV row, and the number of its first line.
  std::vector<std::string> open_row_;
  std::uint64_t open_row_line_ = 0;
};

}  // namespace skimdex::records
