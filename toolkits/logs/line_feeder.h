#pragma once

#include <functional>
#include <string>

#include "base/inflater.h"

namespace skimdex {

inline constexpr std::size_t kLogBlockBytes = 256 << 10;
inline constexpr std::size_t kLongestLogLineBytes = 64 << 20;

/// Whether a file that starts so is text as it stands. Throws ErrorCode::kUnsupported if it cannot be read at all.
bool is_plain_log(std::string_view start);

/// Turns a file's bytes, plain or in gzip or zstd, into blocks of whole lines. Its errors give the bare cause.
class LineFeeder {
 public:
  using Visitor = std::function<void(std::string_view lines)>;

  /// Unless it `is_amid_file`, which is then plain, the first bytes that are fed tell the form.
  LineFeeder(Visitor visitor, bool is_amid_file);

  void feed(std::string_view bytes);
  void finish();

 private:
  void take_text(std::string_view text);
  /// A file whose only line ends are carriage returns would count as one line.
  void require_usual_line_ends() const;

  Visitor visitor_;
  bool knows_form_;
  bool is_at_start_;
  bool has_line_feed_;
  std::unique_ptr<Inflater> inflater_;
  std::string open_line_;
};

}  // namespace skimdex
