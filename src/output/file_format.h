// The formats that the endings of file names promise.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skimdex {

/// What skimdex writes. kText is a table or a list of ids.
enum class FileFormat : std::uint8_t { kText, kCsv, kJsonLines, kJson, kRoot, kSvg, kStream, kFolder };

/// Nothing unless the ending of `path` names one of them.
std::optional<FileFormat> format_by_ending(const std::string& path);

/// Throws ErrorCode::kBadRequest if the ending of `path` names another format than `format`. Any file may have an
/// ending that names none, such as `.out` or `.dst`.
void require_fitting_ending(const std::string& path, FileFormat format);

}  // namespace skimdex
