#include "cache/heat.h"

#include <cmath>

namespace skimdex {
namespace {

constexpr float kLeastRemembered = 1.0F / 16;
constexpr float kMostBelieved = 1e9;

}  // namespace

HeatMap::HeatMap(std::string_view bytes, double age) {
  const double fading = std::exp2(-std::max(age, 0.0));
  try {
    std::uint64_t last = 0;
    for (Cursor in(bytes); !in.at_end();) {
      const std::uint64_t begin = last + in.varint();
      const Spot spot{begin, begin + in.varint(), static_cast<float>(fading * in.fixed<float>())};
      if (spot.begin < last || spot.end <= spot.begin) break;
      if (spot.heat >= kLeastRemembered && spot.heat < kMostBelieved) spots_.push_back(spot);
      last = spot.end;
    }
  } catch (const Error&) {
    spots_.clear();
  }
}

void HeatMap::add(const EntryRanges& entries, double uses) {
  std::vector<Spot> old = std::exchange(spots_, {});
  const auto put = [&](std::uint64_t begin, std::uint64_t end, double heat) {
    if (begin < end) spots_.push_back({begin, end, static_cast<float>(heat)});
  };
  auto spot = old.begin();
  for (EntryRange range : entries) {
    while (spot != old.end() && spot->begin < range.end && range.begin < range.end) {
      if (spot->end <= range.begin) {
        spots_.push_back(*spot++);
        continue;
      }
      put(spot->begin, range.begin, spot->heat);
      put(range.begin, spot->begin, uses);
      const std::uint64_t end = std::min(spot->end, range.end);
      put(std::max(spot->begin, range.begin), end, spot->heat + uses);
      spot->begin = range.begin = end;
      if (spot->end == end) ++spot;
    }
    put(range.begin, range.end, uses);
  }
  spots_.insert(spots_.end(), spot, old.end());
}

double HeatMap::mean(const EntryRanges& entries) const {
  double total = 0;
  auto first = spots_.begin();
  for (const EntryRange& range : entries) {
    first = std::ranges::upper_bound(first, spots_.end(), range.begin, {}, &Spot::end);
    for (auto spot = first; spot != spots_.end() && spot->begin < range.end; ++spot) {
      total += spot->heat * static_cast<double>(std::min(spot->end, range.end) - std::max(spot->begin, range.begin));
    }
  }
  return total / static_cast<double>(std::max<std::uint64_t>(count_entries(entries), 1));
}

std::string HeatMap::bytes() const {
  std::string bytes;
  std::uint64_t last = 0;
  for (const Spot& spot : spots_) {
    serial::put_varint(bytes, spot.begin - std::exchange(last, spot.end));
    serial::put_varint(bytes, spot.end - spot.begin);
    serial::put(bytes, spot.heat);
  }
  return bytes;
}

}  // namespace skimdex
