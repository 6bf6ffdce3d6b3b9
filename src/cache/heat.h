#pragma once

#include "base/source.h"

namespace skimdex {

/// How often each entry of one tree has been asked for, whether or not it is cached. A use counts half as much after
/// each unit of the cache's clock.
class HeatMap {
 public:
  /// From what bytes() gave `age` units ago. Damage gives an empty map, which can cost hits but nothing else.
  HeatMap(std::string_view bytes, double age);

  void add(const EntryRanges& entries, double uses);
  [[nodiscard]] double mean(const EntryRanges& entries) const;
  [[nodiscard]] std::string bytes() const;

 private:
  struct Spot {
    std::uint64_t begin;
    std::uint64_t end;
    float heat;
  };

  std::vector<Spot> spots_;
};

}  // namespace skimdex
