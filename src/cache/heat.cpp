#include "cache/heat.h"

#include <cmath>

namespace skimdex::cache {
namespace {

constexpr float kMinHeat = 1.0F / 16;
constexpr float kMaxPlausibleHeat = 1e9;

}  // namespace

HeatMap::HeatMap(std::string_view bytes, double age) {
  const double fading = std::exp2(-std::max(age, 0.0));
  try {
    std::uint64_t last = 0;
    for (Cursor in(bytes); !in.at_end();) {
      const std::uint64_t begin = last + in.varint();
      const HeatRange span{begin, begin + in.varint(), static_cast<float>(fading * in.fixed<float>())};
      if (span.begin < last || span.end <= span.begin) break;
      if (span.heat >= kMinHeat && span.heat < kMaxPlausibleHeat) ranges_.push_back(span);
      last = span.end;
    }
  } catch (const Error&) {
    ranges_.clear();
  }
}

void HeatMap::add(const EntryRanges& entries, double uses) {
  std::vector<HeatRange> old = std::exchange(ranges_, {});
  const auto put = [&](std::uint64_t begin, std::uint64_t end, double heat) {
    if (begin < end) ranges_.push_back({begin, end, static_cast<float>(heat)});
  };
  auto span = old.begin();
  for (EntryRange range : entries) {
    while (span != old.end() && span->begin < range.end && range.begin < range.end) {
      if (span->end <= range.begin) {
        ranges_.push_back(*span++);
        continue;
      }
      put(span->begin, range.begin, span->heat);
      put(range.begin, span->begin, uses);
      const std::uint64_t end = std::min(span->end, range.end);
      put(std::max(span->begin, range.begin), end, span->heat + uses);
      span->begin = range.begin = end;
      if (span->end == end) ++span;
    }
    put(range.begin, range.end, uses);
  }
  ranges_.insert(ranges_.end(), span, old.end());
}

double HeatMap::mean(const EntryRanges& entries) const {
  double total = 0;
  auto first = ranges_.begin();
  for (const EntryRange& range : entries) {
    first = std::ranges::upper_bound(first, ranges_.end(), range.begin, {}, &HeatRange::end);
    for (auto span = first; span != ranges_.end() && span->begin < range.end; ++span) {
      total += span->heat * static_cast<double>(std::min(span->end, range.end) - std::max(span->begin, range.begin));
    }
  }
  return total / static_cast<double>(std::max<std::uint64_t>(count_entries(entries), 1));
}

std::string HeatMap::bytes() const {
  std::string bytes;
  std::uint64_t last = 0;
  for (const HeatRange& span : ranges_) {
    serial::put_varint(bytes, span.begin - std::exchange(last, span.end));
    serial::put_varint(bytes, span.end - span.begin);
    serial::put(bytes, span.heat);
  }
  return bytes;
}

}  // namespace skimdex::cache
