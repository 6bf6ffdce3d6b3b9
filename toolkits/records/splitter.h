// Bytes from a file or a socket, cut into records. Reading what a record says comes later, on any thread.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "records/csv.h"
#include "records/event_time.h"

namespace skimdex {

/// kOwn is that of a user's source, which gives finished events.
enum class Encoding : std::uint8_t { kJsonLines, kCsv, kStream, kOwn };

/// Starts a stream. Its digit is the version of the format.
inline constexpr std::string_view kStreamMagic = "\x89SKXS1\r\n";
inline constexpr std::size_t kFrameHeaderBytes = 8;
inline constexpr std::size_t kLargestFrameBytes = 256 << 20;
inline constexpr std::size_t kLongestLineBytes = 16 << 20;

/// Starts the fault of a last frame that is not whole.
inline constexpr std::string_view kStreamEndsEarly = "the stream ends";

struct RecordOrigin {
  std::string name;
  Encoding encoding = Encoding::kJsonLines;
  CsvHeader header;
  /// Of an MQTT message.
  std::string topic;
};

struct RawRecord {
  std::shared_ptr<const RecordOrigin> origin;
  /// Its line, from 1; or in a stream, the position of its frame.
  std::uint64_t number = 0;
  std::string bytes;
  /// Why it is no event, if that shows already.
  std::string fault;
  /// When a live source got it; else 0.
  Nanoseconds arrival = 0;
  /// Its place in a live run's journal; else 0. Later records have greater ones.
  std::uint64_t sequence = 0;
  /// Whether it has been through the whole chain before, in a run that was then killed.
  bool is_repeat = false;

  [[nodiscard]] std::string place() const;
};

/// Adds a frame of a stream.
void append_frame(std::string_view envelope, std::string& out);

class Splitter {
 public:
  /// With no `encoding`, the first byte tells a stream from JSON Lines. `position` is that of a frame to start at.
  Splitter(std::string name, std::optional<Encoding> encoding, std::uint64_t position = 0);
  /// For CSV. The bytes start with the first line of the file.
  Splitter(std::string name, CsvHeader header);

  /// Both throw ErrorCode::kBadRequest if the bytes are of another kind altogether.
  void feed(std::string_view bytes, std::vector<RawRecord>& records);
  void finish(std::vector<RawRecord>& records);

  /// Damage hides where the next frame starts.
  [[nodiscard]] bool is_lost() const { return is_lost_; }
  /// Of a stream: the end of the last frame that it has given.
  [[nodiscard]] std::uint64_t position() const { return position_; }

 private:
  /// False if more bytes must come first.
  bool start(bool is_at_end);
  void cut_frames(std::vector<RawRecord>& records);
  void cut_lines(bool is_at_end, std::vector<RawRecord>& records);
  void take_line(std::string_view line, std::vector<RawRecord>& records);
  void take_csv_line(std::string_view line, std::uint64_t number, std::vector<RawRecord>& records);
  /// Refuses the line that opened a quote, and takes those after it anew.
  void drop_open_row(std::vector<RawRecord>& records);

  std::shared_ptr<RecordOrigin> origin_;
  std::optional<Encoding> wanted_;
  bool has_started_;
  std::string held_;
  std::uint64_t position_;
  bool was_last_frame_damaged_ = false;
  bool is_lost_ = false;

  std::uint64_t lines_ = 0;
  /// The bytes of `held_` that are known to hold no line end.
  std::size_t searched_ = 0;
  bool is_after_carriage_return_ = false;
  bool is_in_overlong_line_ = false;
  /// Joined exports repeat it.
  std::string header_line_;
  /// The lines of a CSV row that has not ended, and the number of the first.
  std::vector<std::string> open_row_;
  std::uint64_t open_row_line_ = 0;
};

}  // namespace skimdex
