#pragma once

#include <iconv.h>

#include <functional>
#include <optional>
#include <string>

#include "base/inflater.h"

namespace skimdex {

/// Gives a file's next bytes, which last until the next call. They are empty if none have come yet, as on a pipe, and
/// absent after the last.
using ByteSource = std::function<std::optional<std::string_view>()>;

/// Throws ErrorCode::kBadRequest unless iconv knows it.
void require_encoding(const std::string& encoding);

/// Unpacks gzip and zstd, and turns a named encoding into UTF-8. Its errors name the file.
class TextReader {
 public:
  TextReader(std::string name, ByteSource bytes, const std::string& encoding);

  /// As a ByteSource does.
  std::optional<std::string_view> next();

 private:
  std::optional<std::string_view> next_unpacked();
  std::string_view converted(std::string_view bytes);

  std::string name_;
  ByteSource bytes_;
  std::string encoding_;
  /// The first bytes, until there are enough to tell a compression.
  std::string start_;
  bool has_started_ = false;
  bool has_ended_ = false;
  std::string_view unread_;
  std::unique_ptr<Inflater> inflater_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_;
  /// The start of a character whose end has not come yet.
  std::string unconverted_;
  std::string text_;
  std::uint64_t lines_ = 0;
};

}  // namespace skimdex
