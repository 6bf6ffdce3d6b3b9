#include "dataset/lumi_mask.h"

#include <fmt/ranges.h>

#include "base/checksum.h"
#include "base/text.h"
#include "dataset/scope.h"
#include "expr/binder.h"
#include "index/scanner.h"

namespace skimdex {
namespace {

constexpr LumiRange kRunOne{1, INT64_MIN, INT64_MAX};

IdRanges ranges_of(const LumiMask& mask, const Snapshot& snapshot) {
  std::vector<IdRange> ranges;
  for (const LumiRange& range : joined(mask)) ranges.push_back({{range.run, range.first}, {range.run, range.last}});
  return {lumi_fields(snapshot), std::move(ranges)};
}

bool has_events_in(const IdRanges& ranges, const Extent& extent, const Snapshot& snapshot) {
  if (!ranges.may_meet(snapshot.manifest().segments[extent.segment])) return false;
  const Plan plan{.ids = &ranges};
  return Scanner(snapshot, plan, {&extent, extent.first_row, extent.first_row + extent.rows}).count() > 0;
}

}  // namespace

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

AppliedMask::AppliedMask(const Cut& cut, const Snapshot& snapshot)
    : snapshot_(snapshot), ranges_(ranges_of(cut.mask.value(), snapshot)) {
  if (!cut.masks_only_data) return;
  LumiMask wider = cut.mask.value();
  wider.push_back(kRunOne);
  with_run_one_ = ranges_of(wider, snapshot);
}

const IdRanges* AppliedMask::ranges_for(const SchemaRow& schema) const {
  const std::string is_simulated = label_value(schema.labels, kSimulatedLabel);
  if (!with_run_one_ || is_simulated == "false") return &ranges_;
  return is_simulated == "true" ? nullptr : &*with_run_one_;
}

std::string AppliedMask::meaning() const {
  std::string all = ranges_.content_digest() + encode(with_run_one_.has_value());
  for (const std::string& id : snapshot_.manifest().settings.ids) {
    if (snapshot_.catalog().knows(id)) all += meaning_of(compile_name(id, snapshot_.catalog()));
  }
  return digest(all);
}

std::optional<std::string> simulation_warning(const Cut& cut, const Snapshot& snapshot) {
  if (!cut.mask || cut.masks_only_data) return std::nullopt;
  const IdRanges mask = ranges_of(*cut.mask, snapshot);
  const IdRanges run_one = ranges_of({kRunOne}, snapshot);
  const bool names_run_one = std::ranges::count(*cut.mask, kRunOne.run, &LumiRange::run) > 0;
  Scope scope(snapshot, cut);
  std::map<std::string, bool> keeps_some;
  for (const Extent& extent : snapshot.manifest().extents) {
    const Labels& labels = snapshot.manifest().schemas[extent.schema].labels;
    if (!scope.admits(labels)) continue;
    const std::string is_simulated = label_value(labels, kSimulatedLabel);
    const std::string sample = label_value(labels, kSampleLabel);
    if (is_simulated == "true") {
      bool& keeps = keeps_some[sample.empty() ? "the simulated files" : "the simulated sample " + sample];
      keeps = keeps || has_events_in(mask, extent, snapshot);
    } else if (is_simulated.empty() && !names_run_one && has_events_in(run_one, extent, snapshot)) {
      keeps_some[fmt::format("run 1{}, which is simulation", sample.empty() ? "" : " of the sample " + sample)] = false;
    }
  }
  std::vector<std::string> lost;
  for (const auto& [name, keeps] : keeps_some) {
    if (!keeps) lost.push_back(name);
  }
  if (lost.empty()) return std::nullopt;
  return fmt::format("warning: the mask removes all of {}; --mask-data applies it to real data alone", join_some(lost));
}

}  // namespace skimdex
