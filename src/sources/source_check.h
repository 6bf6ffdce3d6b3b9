#pragma once

#include "sources/sources.h"
#include "tag_index/records.h"

namespace skimdex::sources {

/// Checks that sources are as they were indexed, even if one was replaced by a file of the same size and time. Such a
/// source is kTouched, as after a chmod, so its bytes are verified: all of them while the budget lasts, and after that
/// only the first block, which holds ROOT's UUID. Later reads verify the other blocks.
class SourceCheck {
 public:
  /// The quick budget is for answers from tags alone. The thorough one is for work that reads files anyway.
  static constexpr std::uint64_t kQuickBytes = 16 << 20;
  static constexpr std::uint64_t kThoroughBytes = 1 << 30;

  explicit SourceCheck(std::uint64_t budget_bytes = kThoroughBytes) : budget_bytes_(budget_bytes) {}

  /// Returns the source's state. Verification turns SourceState::kTouched into kUnchanged or kChanged.
  SourceState state_of(const SourceRef& source);
  /// Throws ErrorCode::kSourceChanged unless the file and its friends are unchanged.
  void require_unchanged(const tag_index::FileRecord& file);
  /// Returns the number of touched files of which only the first block was verified.
  [[nodiscard]] std::uint64_t partly_verified() const { return partly_verified_; }

 private:
  void verify(const SourceRef& touched);

  std::uint64_t budget_bytes_;
  std::uint64_t partly_verified_ = 0;
};

}  // namespace skimdex::sources
