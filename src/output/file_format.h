// Maps the extensions of file names to output formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skimdex::output {

/// The formats that skimdex writes. kText is a table or a list of ids.
enum class FileFormat : std::uint8_t {
  kText,
  kCsv,
  kJsonLines,
  kJson,
  kRoot,
  kSvg,
  kStream,
  kFolder,
  kParquet,
  kArrow
};

/// Returns the format that the extension of `path` stands for, or nothing.
std::optional<FileFormat> format_by_extension(const std::string& path);

/// Throws ErrorCode::kBadRequest if the extension of `path` stands for a format other than `format`. An unknown
/// extension, such as `.out` or `.dst`, is always allowed.
void require_matching_extension(const std::string& path, FileFormat format);

}  // namespace skimdex::output
