#pragma once

#include "sources/sources.h"
#include "tag_index/records.h"

namespace skimdex {

/// Tells whether sources are as they were indexed, also where another file has taken the place of one, with its size
/// and time. Such a source counts as touched, as one does after a chmod. So its bytes are verified: all of them while a
/// budget lasts, and then just its first block, which holds ROOT's UUID. Whatever reads it later verifies the rest.
class SourceCheck {
 public:
  /// For an answer from tags, which must stay quick; and for work that reads files anyway.
  static constexpr std::uint64_t kQuickBytes = 16 << 20;
  static constexpr std::uint64_t kThoroughBytes = 1 << 30;

  explicit SourceCheck(std::uint64_t budget_bytes = kThoroughBytes) : budget_bytes_(budget_bytes) {}

  /// Never SourceState::kTouched.
  SourceState state_of(const SourceRef& source);
  /// Throws ErrorCode::kSourceChanged unless the file and its friends are unchanged.
  void require_unchanged(const FileRecord& file);
  /// The touched files of which only the first block has been verified.
  [[nodiscard]] std::uint64_t partly_verified() const { return partly_verified_; }

 private:
  void verify(const SourceRef& touched);

  std::uint64_t budget_bytes_;
  std::uint64_t partly_verified_ = 0;
};

}  // namespace skimdex
