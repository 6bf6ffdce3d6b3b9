#pragma once

#include <iconv.h>

#include <functional>
#include <optional>
#include <string>

#include "base/inflater.h"

namespace skimdex::tables {

/// Returns a file's next bytes, valid until the next call: empty if none have arrived yet, and nullopt at the end.
using ByteSource = std::function<std::optional<std::string_view>()>;

/// Throws ErrorCode::kBadRequest unless `encoding` is empty or known to iconv.
void require_encoding(const std::string& encoding);

/// Decompresses gzip and zstd, and converts a named encoding to UTF-8. Its errors name the file.
class TextReader {
 public:
  TextReader(std::string name, ByteSource bytes, const std::string& encoding);

  /// Returns the next piece of text, with the same conventions as a ByteSource.
  std::optional<std::string_view> next();

 private:
  std::optional<std::string_view> next_decompressed();
  std::string_view converted(std::string_view bytes);

  std::string name_;
  ByteSource bytes_;
  std::string encoding_;
  /// Collects the first bytes, until there are enough to detect compression.
  std::string start_;
  bool has_started_ = false;
  bool has_ended_ = false;
  std::string_view unread_;
  std::unique_ptr<Inflater> inflater_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_;
  /// Holds the first bytes of a character whose remaining bytes have not arrived.
  std::string unconverted_;
  std::string text_;
  std::uint64_t lines_ = 0;
};

}  // namespace skimdex::tables
