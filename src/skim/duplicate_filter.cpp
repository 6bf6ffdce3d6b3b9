#include "skim/duplicate_filter.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/external_sort.h"
#include "base/report.h"
#include "base/text.h"
#include "query/dataset_share.h"
#include "tag_index/origins.h"

namespace skimdex::skim {
namespace {

constexpr std::size_t kMaxExamples = 10;
constexpr std::size_t kSortableValueBytes = 16;

/// Returns bytes that sort as the number does.
std::string sortable(std::uint64_t number) { return std::string(bytes_of(std::array{__builtin_bswap64(number)})); }

/// Two doubles hold any integer or real exactly. A missing value and NaN sort last.
std::string sortable(const expr::Value& value, std::size_t row) {
  if (value.state(row) != expr::kPresent || std::isnan(value.number(row)))
    return std::string(kSortableValueBytes, '\xff');
  const auto ordered = [](double real) {
    const auto bits = std::bit_cast<std::uint64_t>(real + 0.0);
    return sortable(real < 0 ? ~bits : bits | std::uint64_t{1} << 63);
  };
  const auto rounded = static_cast<double>(value.number(row));
  return ordered(rounded) + ordered(std::isinf(rounded) ? 0 : static_cast<double>(value.number(row) - rounded));
}

bool share_an_origin(const tag_index::OriginFinder& finder, const tag_index::FileRecord& first,
                     const tag_index::FileRecord& second) {
  if (!first.lineage && !second.lineage) return false;
  std::set<std::string> identities;
  for (const tag_index::Origin& origin : finder.origins_of(first)) identities.insert(origin.identity);
  return std::ranges::any_of(finder.origins_of(second),
                             [&](const tag_index::Origin& origin) { return identities.contains(origin.identity); });
}

}  // namespace

DuplicateFilter::DuplicateFilter(execute::Executor& executor, execute::EventChoice events, const std::string& best)
    : duplicates_(executor.snapshot()), keeps_best_(!best.empty()) {
  if (keeps_best_ && query::number_column(executor.snapshot(), best).expr.is_array)
    fail(ErrorCode::kBadRequest, "--best needs one value an event, and '{}' is an array", best);
  if (auto* cut = std::get_if<Cut>(&events)) cut->shard = {};
  const query::IdGroups::Side side{&executor.snapshot(), query::all_id_fields(executor.snapshot())};
  query::IdGroups by_id({side});
  execute::add_events(executor, events, {}, by_id);
  // Flushing lets the pass that copies find the selection in the cache.
  executor.cache().flush();
  if (executor.snapshot().manifest().settings.are_ids_named && !keeps_best_) {
    find_duplicates(by_id, executor.options());
    return;
  }
  query::EventSet suspects(executor.snapshot());
  const std::uint64_t ids = by_id.finish_with_repeats(
      executor.options(), [&](const query::IdOccurrence& event) { suspects.add(event.slot, event.row); });
  if (ids == 0) return;
  if (keeps_best_) {
    find_worse(executor, suspects, best);
    return;
  }
  const std::vector<std::string> columns = execute::shared_columns(suspects);
  query::IdGroups by_values({side});
  if (!columns.empty()) by_values.use_fingerprints();
  execute::add_events(executor, &suspects, columns, by_values);
  find_duplicates(by_values, executor.options());
  kept_repeats_ = suspects.size() - ids - duplicates_.size();
}

void DuplicateFilter::find_duplicates(query::IdGroups& groups, const RunOptions& run) {
  const tag_index::Snapshot& snapshot = duplicates_.snapshot();
  const auto file_of = [&](const query::IdOccurrence& event) -> std::uint64_t {
    return snapshot.file_at(duplicates_.place_of(event.slot, event.row)).first;
  };
  FilePairs pairs;
  groups.finish(run, [&](std::span<const query::IdOccurrence> occurrences) {
    for (const query::IdOccurrence& event : occurrences) {
      if (event.is_first) continue;
      duplicates_.add(event.slot, event.row);
      pairs.emplace(file_of(event), file_of(occurrences[event.previous]));
    }
  });
  note_overcounted(pairs);
}

void DuplicateFilter::find_worse(execute::Executor& executor, const query::EventSet& suspects,
                                 const std::string& best) {
  const tag_index::Snapshot& snapshot = executor.snapshot();
  std::vector<std::string> columns{best};
  for (const auto& names : {snapshot.manifest().settings.ids, execute::further_id_fields(snapshot)}) {
    for (const std::string& name : names) columns.push_back(fmt::format("(`{}`) + 0", name));
  }
  std::map<Labels, std::uint64_t> samples;
  std::vector<std::uint64_t> sample_of_schema;
  for (const tag_index::SchemaRow& schema : snapshot.manifest().schemas)
    sample_of_schema.push_back(samples.emplace(expr::sample_of(schema.labels), samples.size()).first->second);
  // A record has the sample and the id, the value, and the event's place. So the best of each id sorts first.
  ExternalSort records;
  executor.for_each_row(&suspects, columns, [&](const Rows::Data& rows) {
    for (std::size_t row = 0; row < rows.size; ++row) {
      const query::Matches& matches = rows.matches;
      std::string record = sortable(sample_of_schema[matches.extent->schema]);
      for (const expr::Value& id : std::span(rows.values).subspan(1)) record += sortable(id, row);
      const std::uint64_t place =
          matches.extent->position_of(matches.block * tag_index::kBlockRows + matches.rows[row]);
      records.add(record + sortable(rows.values[0], row) + sortable(place));
    }
  });
  FilePairs pairs;
  std::string id;
  std::uint64_t file_of_best = 0;
  records.drain([&](std::string_view record) {
    const std::string_view own = record.substr(0, record.size() - kSortableValueBytes - sizeof(std::uint64_t));
    const std::uint64_t place =
        __builtin_bswap64(Cursor(record.substr(own.size() + kSortableValueBytes)).fixed<std::uint64_t>());
    const std::uint64_t file = snapshot.file_at(place).first;
    if (own != id) {
      id = own;
      file_of_best = file;
      return;
    }
    duplicates_.add(query::EventRange{place, place + 1});
    pairs.emplace(file, file_of_best);
  });
  note_overcounted(pairs);
}

void DuplicateFilter::note_overcounted(const FilePairs& pairs) {
  const tag_index::Snapshot& snapshot = duplicates_.snapshot();
  const tag_index::OriginFinder finder(snapshot);
  for (const auto& [later, earlier] : pairs) {
    if (later == earlier || !share_an_origin(finder, snapshot.file(later), snapshot.file(earlier)))
      overcounted_files_.insert(later);
  }
}

EntryRanges DuplicateFilter::dropped_in(query::EventRange events) const {
  EntryRanges positions;
  const auto add = [&](query::Matches matches) {
    matches.entry_offset =
        static_cast<std::int64_t>(matches.extent->position_of(matches.block * tag_index::kBlockRows));
    matches.add_entries(positions);
  };
  duplicates_.for_each(add, events);
  return positions;
}

std::vector<std::string> DuplicateFilter::examples_in(query::EventRange events) const {
  const tag_index::IdFields fields = query::all_id_fields(duplicates_.snapshot());
  events.end = std::min(events.end, duplicates_.position_after(events.begin, kMaxExamples).value_or(events.end));
  std::vector<std::string> examples;
  const auto add = [&](const query::Matches& matches) {
    tag_index::IdReader ids(duplicates_.snapshot(), matches.extent->segment, fields);
    for (std::size_t i = 0; const std::uint32_t row : ids.load(matches.block, matches.rows)) {
      const tag_index::Id id = ids.at(i++);
      examples.push_back(fmt::format("{} in entry {} of {}", fmt::join(std::span(id).first(fields.size()), ":"),
                                     row + matches.entry_offset, matches.file->source.address));
    }
  };
  duplicates_.for_each(add, events);
  return examples;
}

std::uint64_t DuplicateFilter::report_dropped(query::EventRange events, const RunOptions& run) const {
  if (kept_repeats_ > 0) {
    notify(
        run,
        "warning: kept {} whose id came before, since other branches differ. The ids {} were guessed, and may lack a "
        "field; to drop by them alone, name them with `skimdex index --id`",
        counted(kept_repeats_, "event"), fmt::join(duplicates_.snapshot().manifest().settings.ids, ","));
  }
  const std::uint64_t dropped = duplicates_.size(events);
  if (dropped == 0) {
    notify(run, "no event came twice, so nothing was dropped");
  } else if (keeps_best_) {
    notify(run, "dropped {} whose id a better one has", counted(dropped, "event"));
  } else {
    notify(
        run,
        "dropped {} whose id came before. Some trees repeat an id on purpose, such as one entry a candidate:\n  {}{}",
        counted(dropped, "event"), fmt::join(examples_in(events), "\n  "),
        dropped > kMaxExamples ? "\n  and more; `skimdex duplicates` with the same cut lists all copies" : "");
  }
  return dropped;
}

}  // namespace skimdex::skim
