#include "dataset/lumi_mask.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace skimdex {

LumiMask joined(LumiMask mask) {
  std::ranges::sort(mask, {}, [](const LumiRange& range) { return std::pair(range.run, range.first); });
  LumiMask result;
  for (const LumiRange& range : mask) {
    if (range.first > range.last) {
      fail(ErrorCode::kBadRequest, "the lumi blocks {} to {} of run {} go backwards", range.first, range.last,
           range.run);
    }
    if (result.empty() || result.back().run != range.run || Wide{result.back().last} + 1 < range.first) {
      result.push_back(range);
    }
    result.back().last = std::max(result.back().last, range.last);
  }
  return result;
}

std::string to_json(const LumiMask& mask) {
  std::string text = "{";
  std::optional<std::int64_t> run;
  for (const LumiRange& range : joined(mask)) {
    text += run == range.run ? ", " : fmt::format("{}\n  \"{}\": [", run ? "]," : "", range.run);
    text += fmt::format("[{}, {}]", range.first, range.last);
    run = range.run;
  }
  return text + (run ? "]\n}\n" : "}\n");
}

IdFields lumi_fields(const Snapshot& snapshot) {
  const Manifest& manifest = snapshot.manifest();
  if (manifest.settings.ids.size() != 3) {
    fail(ErrorCode::kBadRequest,
         "no column is known to hold the lumi block; name it with `skimdex index DATASET --id RUN,LUMI,EVENT`");
  }
  const std::vector<bool> has_ids = segments_with_ids(snapshot);
  for (const Extent& extent : manifest.extents) {
    if (has_ids[extent.segment]) continue;
    fail(ErrorCode::kUnsupported, "the lumi blocks of {} are not known, since it was indexed without the columns {}",
         snapshot.file(extent.first_file).source.address, join_some(manifest.settings.ids));
  }
  return {0, 1};
}

IdRanges ranges_of(const LumiMask& mask, const Snapshot& snapshot) {
  std::vector<IdRange> ranges;
  for (const LumiRange& range : joined(mask)) ranges.push_back({{range.run, range.first}, {range.run, range.last}});
  return {lumi_fields(snapshot), std::move(ranges)};
}

}  // namespace skimdex
