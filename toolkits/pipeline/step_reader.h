#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "skimdex/processor.h"
#include "tables/table_options.h"

namespace skimdex {

/// The settings of one step. All methods throw ErrorCode::kBadRequest for a value of the wrong form.
class StepReader {
 public:
  /// Relative paths start from `folder`.
  StepReader(StepSettings settings, std::filesystem::path folder)
      : settings_(std::move(settings)), folder_(std::move(folder)) {}

  /// The one key that is among `kinds`. Beside "plugin", any may stand.
  std::string kind(std::span<const std::string> kinds, std::string_view noun);
  /// Each value as it was given.
  std::vector<std::string> all(const std::string& key);
  /// Split at commas too.
  std::vector<std::string> list(const std::string& key);
  /// Empty if it is not given.
  std::string text(const std::string& key);
  std::string required(const std::string& key);
  bool flag(const std::string& key);
  /// From 1.
  std::optional<std::uint64_t> number(const std::string& key);
  /// Those that only files have are left out unless it `reads_files`.
  TableOptions table_options(bool reads_files = true);
  /// Addresses, "-" and absolute paths stay as they are.
  [[nodiscard]] std::string resolved(const std::string& path) const;

  /// Those that nothing has asked for, which then count as used.
  StepSettings take_rest();
  void require_all_used() const;

 private:
  StepSettings settings_;
  std::filesystem::path folder_;
  std::vector<std::string> asked_;
};

}  // namespace skimdex
