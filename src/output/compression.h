#pragma once

#include <optional>
#include <string>

namespace skimdex::output {

/// What --compression asks for.
struct Compression {
  /// Takes "zstd", "zlib", "lzma", "lz4" or "none", with or without ":LEVEL". An empty text gives nothing.
  static std::optional<Compression> parse(const std::string& text);

  /// Returns ROOT's number for it, such as 505.
  [[nodiscard]] int root_setting() const;

  std::string algorithm;
  std::optional<int> level;
};

/// Returns whether --as names RNTuples or TTrees, or nothing if it is empty.
std::optional<bool> asks_for_rntuple(const std::string& format);

}  // namespace skimdex::output
