#pragma once

#include "base/source.h"

namespace skimdex::cache {

/// How often each entry of one tree has been asked for, whether or not it is cached. A use counts half as much after
/// each unit of the cache's clock.
class HeatMap {
 public:
  /// Decodes what bytes() returned `age` clock units ago. Damaged bytes can cost hits, but never throw.
  HeatMap(std::string_view bytes, double age);

  void add(const EntryRanges& entries, double uses);
  [[nodiscard]] double mean(const EntryRanges& entries) const;
  [[nodiscard]] std::string bytes() const;

 private:
  struct HeatRange {
    std::uint64_t begin;
    std::uint64_t end;
    float heat;
  };

  std::vector<HeatRange> ranges_;
};

}  // namespace skimdex::cache
