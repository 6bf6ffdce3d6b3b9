#pragma once

#include <functional>
#include <string>

#include "base/inflater.h"

namespace skimdex::logs {

inline constexpr std::size_t kLogBlockBytes = 256 << 10;
inline constexpr std::size_t kLongestLogLineBytes = 64 << 20;

/// Returns true if a file that starts with `start` is uncompressed. Throws ErrorCode::kUnsupported if it is unreadable.
bool is_plain_log(std::string_view start);

/// Turns a file's bytes, plain or in gzip or zstd, into blocks of whole lines. Its errors do not name the file.
class LineFeeder {
 public:
  using Visitor = std::function<void(std::string_view lines)>;

  /// Detects compression from the first bytes, unless `starts_mid_file` is set, which implies plain text.
  LineFeeder(Visitor visitor, bool starts_mid_file);

  void feed(std::string_view bytes);
  void finish();

 private:
  void take_text(std::string_view text);
  /// Throws if the only line ends are carriage returns, since the file would then count as one line.
  void require_usual_line_ends() const;

  Visitor visitor_;
  bool knows_form_;
  bool is_at_start_;
  bool has_line_feed_;
  std::unique_ptr<Inflater> inflater_;
  std::string open_line_;
};

}  // namespace skimdex::logs
