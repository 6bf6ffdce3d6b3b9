#include "query/lumi_mask.h"

#include <fmt/ranges.h>

#include "base/checksum.h"
#include "base/text.h"
#include "expr/binder.h"
#include "query/scope.h"
#include "tag_index/scanner.h"

namespace skimdex::query {
namespace {

constexpr LumiRange kRunOne{1, INT64_MIN, INT64_MAX};

tag_index::IdRanges ranges_of(const LumiMask& mask, const tag_index::Snapshot& snapshot) {
  std::vector<tag_index::IdRange> ranges;
  for (const LumiRange& range : joined(mask)) ranges.push_back({{range.run, range.first}, {range.run, range.last}});
  return {lumi_fields(snapshot), std::move(ranges)};
}

bool has_events_in(const tag_index::IdRanges& ranges, const tag_index::Extent& extent,
                   const tag_index::Snapshot& snapshot) {
  if (!ranges.may_overlap(extent.segment.ids)) return false;
  const tag_index::ScanPlan plan{.ids = &ranges};
  return tag_index::Scanner(snapshot, plan, {&extent, extent.first_row, extent.first_row + extent.rows}).count() > 0;
}

/// Returns "true" if the schema's files are simulated, "false" if not, or an empty text if they do not say.
std::string simulation_in(const tag_index::SchemaRow& schema, const tag_index::GeneratorColumns& generator_columns) {
  const std::string label = expr::label_value(schema.labels, expr::kSimulatedLabel);
  return label.empty() && generator_columns.are_in(schema) ? "true" : label;
}

/// Returns the extents that count as simulated only because of their columns.
std::vector<const tag_index::Extent*> unlabelled_simulation(const tag_index::Snapshot& snapshot,
                                                            const tag_index::GeneratorColumns& generator_columns) {
  return snapshot.extents(tag_index::kEverything, [&](std::uint32_t number, std::span<const tag_index::IdColumn>) {
    const tag_index::SchemaRow& schema = snapshot.manifest().schemas[number];
    return !schema.labels.contains(expr::kSimulatedLabel) && generator_columns.are_in(schema);
  });
}

/// A skim of simulation alone gets the label from its provenance. An unlabelled skim with generator columns therefore
/// has them in events of real data too.
void refuse_mixed_skims(const tag_index::Snapshot& snapshot, const tag_index::GeneratorColumns& generator_columns) {
  for (const tag_index::Extent* extent : unlabelled_simulation(snapshot, generator_columns)) {
    const auto refuse_skim = [](std::uint64_t, const tag_index::FileRecord& file, EntryRange events) {
      if (!file.lineage || events.begin == events.end) return;
      fail(ErrorCode::kUnsupported,
           "{} is a skim of both simulated and other files, so a mask cannot be kept to its real data; skim with "
           "--mask-data, or with --split simulated",
           file.source.address);
    };
    snapshot.for_each_file(refuse_skim, {extent->first_file, snapshot.first_file_from(extent->events().end)});
  }
}

std::optional<std::string> spared_data_warning(const tag_index::IdRanges& mask, const tag_index::Snapshot& snapshot) {
  for (const tag_index::Extent* extent :
       unlabelled_simulation(snapshot, tag_index::GeneratorColumns(snapshot.manifest()))) {
    if (!has_events_in(mask, *extent, snapshot)) continue;
    return fmt::format(
        "warning: {} has a generator's branches, so it counts as simulated and passes the mask, though that names some "
        "of its lumi blocks; `skimdex index --label simulated=true` or `=false` settles it",
        snapshot.file(extent->first_file).source.address);
  }
  return std::nullopt;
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
    if (result.empty() || result.back().run != range.run || expr::Wide{result.back().last} + 1 < range.first) {
      result.push_back(range);
    }
    result.back().last = std::max(result.back().last, range.last);
  }
  return result;
}

tag_index::IdFields lumi_fields(const tag_index::Snapshot& snapshot) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  if (manifest.settings.ids.size() != 3) {
    fail(ErrorCode::kBadRequest,
         "no column is known to hold the lumi block; name it with `skimdex index DATASET --id RUN,LUMI,EVENT`");
  }
  tag_index::CurrentIds(snapshot).for_each_without([&](const tag_index::Extent& extent) {
    fail(ErrorCode::kUnsupported, "the lumi blocks of {} are not known, since it was indexed without the columns {}",
         snapshot.file(extent.first_file).source.address, join_some(manifest.settings.ids));
  });
  return {0, 1};
}

AppliedMask::AppliedMask(const Cut& cut, const tag_index::Snapshot& snapshot)
    : snapshot_(snapshot), ranges_(ranges_of(cut.mask.value(), snapshot)) {
  if (!cut.masks_only_data) return;
  refuse_mixed_skims(snapshot, generator_columns_.emplace(snapshot.manifest()));
  LumiMask wider = cut.mask.value();
  wider.push_back(kRunOne);
  with_run_one_ = ranges_of(wider, snapshot);
}

const tag_index::IdRanges* AppliedMask::ranges_for(const tag_index::SchemaRow& schema) const {
  if (!with_run_one_) return &ranges_;
  const std::string is_simulated = simulation_in(schema, *generator_columns_);
  if (is_simulated == "false") return &ranges_;
  return is_simulated == "true" ? nullptr : &*with_run_one_;
}

std::string AppliedMask::meaning() const {
  std::string all = ranges_.content_digest() + encode(with_run_one_.has_value());
  for (const std::string& id : snapshot_.manifest().settings.ids) {
    if (snapshot_.catalog().knows(id)) all += expr::meaning_of(expr::compile_name(id, snapshot_.catalog()));
  }
  return digest(all);
}

std::optional<std::string> simulation_warning(const Cut& cut, const tag_index::Snapshot& snapshot) {
  if (!cut.mask) return std::nullopt;
  const tag_index::IdRanges mask = ranges_of(*cut.mask, snapshot);
  if (cut.masks_only_data) return spared_data_warning(mask, snapshot);
  const tag_index::GeneratorColumns generator_columns(snapshot.manifest());
  const tag_index::IdRanges run_one = ranges_of({kRunOne}, snapshot);
  const bool names_run_one = std::ranges::count(*cut.mask, kRunOne.run, &LumiRange::run) > 0;
  Scope scope(snapshot, cut);
  std::map<std::string, bool> keeps_some;
  const auto may_be_simulated = [&](std::uint32_t number, std::span<const tag_index::IdColumn> ids) {
    const tag_index::SchemaRow& schema = snapshot.manifest().schemas[number];
    const std::string is_simulated = simulation_in(schema, generator_columns);
    return scope.admits(schema.labels) &&
           (is_simulated == "true" || (is_simulated.empty() && run_one.may_overlap(ids)));
  };
  const auto look_at = [&](const tag_index::Extent& extent) {
    const Labels& labels = snapshot.manifest().schemas[extent.schema].labels;
    const std::string is_simulated = simulation_in(snapshot.manifest().schemas[extent.schema], generator_columns);
    const std::string sample = expr::label_value(labels, expr::kSampleLabel);
    if (is_simulated == "true") {
      bool& keeps = keeps_some[sample.empty() ? "the simulated files" : "the simulated sample " + sample];
      keeps = keeps || has_events_in(mask, extent, snapshot);
    } else if (is_simulated.empty() && !names_run_one && has_events_in(run_one, extent, snapshot)) {
      keeps_some[fmt::format("run 1{}, which is simulation", sample.empty() ? "" : " of the sample " + sample)] = false;
    }
  };
  snapshot.for_each_extent(look_at, tag_index::kEverything, may_be_simulated);
  std::vector<std::string> lost;
  for (const auto& [name, keeps] : keeps_some) {
    if (!keeps) lost.push_back(name);
  }
  if (lost.empty()) return std::nullopt;
  return fmt::format("warning: the mask removes all of {}; --mask-data applies it to real data alone", join_some(lost));
}

}  // namespace skimdex::query

namespace skimdex {

std::string to_json(const LumiMask& mask) {
  std::string text = "{";
  std::optional<std::int64_t> run;
  for (const LumiRange& range : query::joined(mask)) {
    text += run == range.run ? ", " : fmt::format("{}\n  \"{}\": [", run ? "]," : "", range.run);
    text += fmt::format("[{}, {}]", range.first, range.last);
    run = range.run;
  }
  return text + (run ? "]\n}\n" : "}\n");
}

}  // namespace skimdex
