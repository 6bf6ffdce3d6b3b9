#include "output/compression.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::output {
namespace {

struct Algorithm {
  std::string_view name;
  int root_number;
  int usual_level;
};

constexpr auto kAlgorithms =
    std::to_array<Algorithm>({{"none", 0, 0}, {"zlib", 1, 1}, {"lzma", 2, 7}, {"lz4", 4, 4}, {"zstd", 5, 5}});
constexpr int kMaxLevel = 9;

}  // namespace

std::optional<Compression> Compression::parse(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::size_t colon = text.find(':');
  Compression parsed{lower_case(text.substr(0, colon))};
  if (colon != std::string::npos) parsed.level = number_in<int>(text.substr(colon + 1)).value_or(0);
  const bool has_good_level =
      !parsed.level || (*parsed.level >= 1 && *parsed.level <= kMaxLevel && parsed.algorithm != "none");
  if (has_good_level && std::ranges::count(kAlgorithms, parsed.algorithm, &Algorithm::name) > 0) return parsed;
  fail(ErrorCode::kBadRequest,
       "a compression is zstd, zlib, lzma or lz4, with a level from 1 to 9 as in zstd:5 or without, or none; '{}' is "
       "not",
       text);
}

int Compression::root_setting() const {
  const Algorithm& own = *std::ranges::find(kAlgorithms, algorithm, &Algorithm::name);
  return 100 * own.root_number + level.value_or(own.usual_level);
}

std::optional<bool> asks_for_rntuple(const std::string& format) {
  if (format.empty()) return std::nullopt;
  const std::string name = lower_case(format);
  if (name != "ttree" && name != "rntuple")
    fail(ErrorCode::kBadRequest, "events are written as ttree or rntuple, and not as '{}'", format);
  return name == "rntuple";
}

}  // namespace skimdex::output
