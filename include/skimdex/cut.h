#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skimdex {

/// What holds for a whole file, by name: `kind`, `version`, `sample`, and any others. An empty value stands for none.
using Labels = std::map<std::string, std::string>;

/// Returns a text such as "kind=DST, sample=ttbar".
std::string labels_text(const Labels& labels);

/// Lumi blocks of one run, both ends included.
struct LumiRange {
  std::int64_t run = 0;
  std::int64_t first = 0;
  std::int64_t last = 0;

  bool operator==(const LumiRange&) const = default;
};

/// The ranges may overlap, and have any order. An empty mask passes nothing.
using LumiMask = std::vector<LumiRange>;

/// Reads CMS golden JSON or an ATLAS GoodRunsList.
LumiMask read_mask(const std::string& path);

/// Returns the mask as CMS golden JSON, sorted and with neighbouring ranges joined.
std::string to_json(const LumiMask& mask);

/// One of `count` shares of a dataset, from 0. Together they hold each event, and each file's side trees, once.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

/// Which events a verb works on. A plain text converts to one.
struct Cut {
  Cut() = default;
  Cut(std::string expression) : text(std::move(expression)) {}
  Cut(std::string_view expression) : text(expression) {}
  Cut(const char* expression) : text(expression) {}

  /// An expression in the language of docs/cuts.md. An empty one passes all events.
  std::string text;
  std::optional<LumiMask> mask;
  /// Whether simulated events pass whatever the mask says.
  bool masks_only_data = false;
  Shard shard;
  /// Only events of the files that have these labels pass.
  Labels labels;
};

}  // namespace skimdex
