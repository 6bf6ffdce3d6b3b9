#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "skimdex/processor.h"
#include "tables/table_options.h"

namespace skimdex::pipeline {

/// Reads the settings of a source or processor. Methods throw ErrorCode::kBadRequest for a malformed value.
class StepReader {
 public:
  /// Relative paths in the settings are resolved against `folder`.
  StepReader(StepSettings settings, std::filesystem::path folder)
      : settings_(std::move(settings)), folder_(std::move(folder)) {}

  /// Returns the one key that is among `kinds`. The key "plugin" always wins, since a plug-in may use any other keys.
  std::string kind(std::span<const std::string> kinds, std::string_view noun);
  /// Returns all values of the key, as they were given.
  std::vector<std::string> all(const std::string& key);
  /// Returns all values of the key, split at commas and trimmed.
  std::vector<std::string> list(const std::string& key);
  /// Returns the key's single value, or an empty string if the key is absent.
  std::string text(const std::string& key);
  std::string required(const std::string& key);
  bool flag(const std::string& key);
  /// Returns the key's value as a positive integer, or nullopt if the key is absent.
  std::optional<std::uint64_t> number(const std::string& key);
  /// Reads the options for tables. Options that apply only to files are read only if `reads_files`.
  tables::TableOptions table_options(bool reads_files = true);
  /// Resolves a relative path against the folder. URLs, "-" and absolute paths are returned unchanged.
  [[nodiscard]] std::string resolved(const std::string& path) const;

  /// Returns the settings that have not been read, and marks them as used.
  StepSettings take_unused();
  void require_all_used() const;

 private:
  StepSettings settings_;
  std::filesystem::path folder_;
  std::vector<std::string> asked_;
};

}  // namespace skimdex::pipeline
