#include "tag_index/snapshot.h"

#include <unordered_set>

#include "base/error_context.h"
#include "expr/binder.h"
#include "expr/definitions.h"
#include "storage/memory_store.h"
#include "tag_index/format_1.h"
#include "tag_index/samples.h"
#include "tag_index/segment.h"

namespace skimdex::tag_index {
namespace {

/// Further segments are opened for each use, which bounds memory and stays under the kernel's limit on mappings.
constexpr std::size_t kMaxKeptSegments = 2048;
constexpr std::size_t kMaxKeptRemoteSegments = 64;

constexpr std::size_t kMaxAddedDefinitions = 1000;

/// With `wants_latest`, moves on to a later version if `version` has been pruned since it was listed.
ObjectReader open_manifest(const storage::Store& store, std::uint64_t& version, bool wants_latest) {
  while (true) {
    ObjectReader object(store, manifest_path(version), kManifestMagic);
    if (!object.root().empty()) return object;
    if (!wants_latest || latest_version(store) == version) {
      fail(ErrorCode::kBadRequest, "version {} of {} has expired; `skimdex info --versions` lists those that are left",
           version, store.address());
    }
    version = latest_version(store);
  }
}

std::vector<expr::LabelInfo> labels_in(const Manifest& manifest) {
  expr::LabelTypes types;
  for (const auto& [name, matchers] : manifest.settings.profile.labels) types.add({{name, ""}});
  for (const SchemaRow& schema : manifest.schemas) types.add(schema.labels);
  return types.all();
}

}  // namespace

std::uint64_t latest_version(const storage::Store& store) { return store.highest_number("versions"); }

std::shared_ptr<storage::Store> open_existing(const std::string& dataset) {
  std::shared_ptr<storage::Store> store = storage::open_store(dataset);
  if (latest_version(*store) == 0) fail(ErrorCode::kBadRequest, "there is no dataset {}", dataset);
  return store;
}

bool is_expired(const storage::Store& store, std::uint64_t version) {
  try {
    return ObjectReader(store, manifest_path(version), kManifestMagic).root().empty();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    return false;
  }
}

Snapshot::Stored::Stored(std::shared_ptr<const storage::Store> own_store, std::optional<std::uint64_t> wanted_version)
    : store(std::move(own_store)),
      version(wanted_version ? *wanted_version : latest_version(*store)),
      object(open_manifest(*store, version, !wanted_version)),
      checksum(checksum_of_version(object)),
      converted(object.format() == 1 ? std::make_shared<storage::MemoryStore>(store->address()) : nullptr),
      root(converted ? convert_format_1(object, *store, *converted) : decode<VersionRoot>(object.root())),
      pages(converted ? converted : store),
      file_tree(pages, root.files),
      extent_tree(pages, root.extents),
      lookup_tree(pages, root.lookup),
      manifest(read_manifest(root, pages)),
      labels(labels_in(manifest)) {
  for (std::uint32_t place = 0; const SchemaRow& schema : manifest.schemas) schemas_by_id[schema.id] = place++;
}

Snapshot::Snapshot(std::shared_ptr<const storage::Store> store, std::optional<std::uint64_t> version)
    : stored_(std::make_shared<Stored>(std::move(store), version)),
      catalog_(manifest().columns, manifest().settings.definitions, stored_->labels) {
  catalog_.use_collection_names(manifest().settings.profile.collections);
  catalog_.allow_sum_of_weights();
}

Snapshot::Snapshot(const Snapshot& base, const expr::RequestLanguage& language)
    : stored_(base.stored_),
      all_definitions_(base.catalog_.definitions().begin(), base.catalog_.definitions().end()),
      tables_(base.tables_),
      variations_(language.variations.empty() ? base.variations_ : language.variations),
      catalog_(base.catalog_) {
  const std::vector<expr::Definition>& definitions = language.definitions;
  if (std::max(definitions.size(), language.tables.size()) > kMaxAddedDefinitions) {
    fail(ErrorCode::kBadRequest, "these are {} {}, and the limit is {}",
         std::max(definitions.size(), language.tables.size()),
         definitions.size() > kMaxAddedDefinitions ? "definitions" : "tables", kMaxAddedDefinitions);
  }
  for (const expr::LookupTable& table : language.tables) {
    table.check();
    const auto same = std::ranges::find(tables_, table.name, &expr::LookupTable::name);
    if (same != tables_.end() && *same != table) fail(ErrorCode::kBadRequest, "there are two tables {}", table.name);
    if (same == tables_.end()) tables_.push_back(table);
  }
  const auto renew_catalog = [&] {
    catalog_ = expr::Catalog(manifest().columns, all_definitions_, stored_->labels);
    catalog_.use_dialect(expr::dialect_named(expr::dialect_name(language.dialect)),
                         manifest().settings.definitions.size());
    catalog_.use_collection_names(manifest().settings.profile.collections);
    catalog_.use_tables(tables_);
    catalog_.allow_sum_of_weights();
  };
  renew_catalog();
  for (std::size_t i = 0; i < definitions.size(); ++i) {
    // An analysis file may repeat a definition that has been stored to make it quick.
    const auto same = std::ranges::find(all_definitions_, definitions[i]);
    if (same != all_definitions_.end() &&
        catalog_.dialect_of_definition(same - all_definitions_.begin()) == language.dialect)
      continue;
    const auto origin = i < language.origins.size() ? language.origins[i] : expr::RequestLanguage::Origin();
    for (const auto& [step, place] : origin.steps)
      with_error_context(place, [&] { expr::compile_cut(step, catalog_); });
    with_error_context(origin.place, [&] {
      expr::check_definition(definitions[i], catalog_);
      if (std::ranges::count(all_definitions_, definitions[i].name, &expr::Definition::name) > 0)
        fail(ErrorCode::kBadRequest, "{} is a definition already; define another name", definitions[i].name);
    });
    all_definitions_.push_back(definitions[i]);
    renew_catalog();
  }
  if (!language.varies_cuts) return;
  if (variations_.size() > kMaxAddedDefinitions)
    fail(ErrorCode::kBadRequest, "these are {} variations, and the limit is {}", variations_.size(),
         kMaxAddedDefinitions);
  catalog_.vary_cuts(variations_, std::ranges::any_of(manifest().schemas, expr::is_simulated, &SchemaRow::labels));
}

std::vector<SourceRef> Snapshot::joined_sources() const {
  std::vector<SourceRef> all;
  for (const Join& join : manifest().settings.joins)
    std::ranges::move(join.sources_in(store().address()), std::back_inserter(all));
  return all;
}

const std::vector<SampleDescription>& Snapshot::samples() const {
  const std::scoped_lock lock(stored_->samples_mutex);
  if (!stored_->samples) stored_->samples = samples_in(*this);
  return *stored_->samples;
}

void Snapshot::require(bool holds, std::string_view what) const {
  if (!holds) throw damage_error(store().address(), what);
}

std::uint32_t Snapshot::schema_with_id(std::uint32_t id) const {
  const auto found = stored_->schemas_by_id.find(id);
  require(found != stored_->schemas_by_id.end(), "a schema is not listed");
  return found->second;
}

std::shared_ptr<const Segment> Snapshot::segment(const SegmentInfo& info) const {
  std::unique_lock lock(stored_->mutex);
  const auto kept = stored_->segments.find(info.name);
  std::shared_ptr<const Segment> segment = kept == stored_->segments.end() ? nullptr : kept->second;
  if (!segment) {
    lock.unlock();
    segment = std::make_shared<const Segment>(store(), info.name);
    lock.lock();
    if (stored_->segments.size() < (store().is_local() ? kMaxKeptSegments : kMaxKeptRemoteSegments))
      segment = stored_->segments.try_emplace(info.name, segment).first->second;
  }
  segment->object().require(segment->record().rows == info.rows, "it is another segment");
  return segment;
}

void Snapshot::walk_extents(EntryRange events, const ExtentTest& test, const PageTree::Visitor& visitor) const {
  const auto is_wanted = [&](const TreeEntry& entry, const TreePlace& place) {
    const Summary& summary = entry.summary;
    const auto passes = [&](std::uint32_t id) { return test(schema_with_id(id), summary.ids); };
    return std::max(place.events, events.begin) < std::min(place.events + summary.events, events.end) &&
           (!test || std::ranges::any_of(summary.schemas, passes));
  };
  extent_tree().walk(std::cref(is_wanted), visitor);
}

Extent Snapshot::decode_extent(const TreeEntry& item, const TreePlace& place) const {
  Extent extent = extent_in(item, place);
  extent.schema = schema_with_id(extent.schema);
  return extent;
}

const Extent& Snapshot::kept_extent(const TreeEntry& item, const TreePlace& place) const {
  const std::scoped_lock lock(stored_->mutex);
  auto kept = stored_->extents.lower_bound(place.blocks);
  if (kept == stored_->extents.end() || kept->first != place.blocks)
    kept = stored_->extents.emplace_hint(kept, place.blocks, decode_extent(item, place));
  require(kept->second.position == place.events, "two extents have the same slot");
  return kept->second;
}

void Snapshot::for_each_extent(const std::function<void(const Extent&)>& visitor, EntryRange events,
                               const ExtentTest& test) const {
  walk_extents(events, test,
               [&](const TreeEntry& item, const TreePlace& place) { visitor(decode_extent(item, place)); });
}

std::vector<const Extent*> Snapshot::extents(EntryRange events, const ExtentTest& test) const {
  std::vector<const Extent*> found;
  walk_extents(events, test,
               [&](const TreeEntry& item, const TreePlace& place) { found.push_back(&kept_extent(item, place)); });
  return found;
}

const Extent& Snapshot::extent_at(std::uint64_t position) const {
  require(position < events(), "an event lies in no extent");
  const auto item =
      extent_tree().last_where([&](const TreeEntry&, const TreePlace& place) { return place.events <= position; });
  return kept_extent(*item.value().entry, item->place);
}

const Extent& Snapshot::extent_of_slot(std::uint64_t slot) const {
  require(slot < slots(), "a block lies in no extent");
  {
    const std::scoped_lock lock(stored_->mutex);
    if (auto after = stored_->extents.upper_bound(slot); after != stored_->extents.begin()) {
      const Extent& extent = (--after)->second;
      if (slot - extent.first_slot + extent.first_row / kBlockRows < blocks_for(extent.first_row + extent.rows))
        return extent;
    }
  }
  const auto item =
      extent_tree().last_where([&](const TreeEntry&, const TreePlace& place) { return place.blocks <= slot; });
  return kept_extent(*item.value().entry, item->place);
}

std::uint64_t Snapshot::count_segments() const {
  std::unordered_set<std::uint64_t> seen;
  for_each_extent([&](const Extent& extent) { seen.insert(checksum(extent.segment.name)); });
  return seen.size();
}

std::vector<std::uint64_t> Snapshot::events_by_schema(EntryRange events) const {
  std::vector<std::uint64_t> counts(manifest().schemas.size());
  // A page is read only if its summary does not tell.
  const auto needs_look = [&](const TreeEntry& entry, const TreePlace& place) {
    const std::uint64_t begin = std::max(place.events, events.begin);
    const std::uint64_t end = std::min(place.events + entry.summary.events, events.end);
    if (begin >= end) return false;
    if (entry.summary.schemas.size() != 1) return true;
    counts[schema_with_id(entry.summary.schemas[0])] += end - begin;
    return false;
  };
  extent_tree().walk(needs_look,
                     [&](const TreeEntry&, const TreePlace&) { require(false, "an extent has no single schema"); });
  return counts;
}

FileRecord Snapshot::decode_file(const TreeEntry& item) const {
  FileRecord file = file_in(item);
  file.change_sources([&](SourceRef& source) {
    if (!source.checksums.object.empty()) source.checksums.dataset = store().address();
  });
  if (JoinPlace& joins = file.additions.joins; !joins.digest.empty())
    joins = {joins.digest, store().address(), version(), item.key.high};
  return file;
}

std::optional<PageTree::Item> Snapshot::last_file_up_to(std::uint64_t number) const {
  return file_tree().last_where([&](const TreeEntry& entry, const TreePlace&) { return entry.key.high <= number; });
}

FileRecord Snapshot::read_file(std::uint64_t number) const {
  require(number < manifest().file_numbers, "it has events of no file");
  const std::optional<PageTree::Item> item = last_file_up_to(number);
  return item && item->entry->key.high == number ? decode_file(*item->entry) : FileRecord();
}

const FileRecord& Snapshot::file(std::uint64_t number) const {
  std::unique_lock lock(stored_->mutex);
  if (const auto kept = stored_->files.find(number); kept != stored_->files.end()) return kept->second;
  lock.unlock();
  FileRecord file = read_file(number);
  lock.lock();
  return stored_->files.try_emplace(number, std::move(file)).first->second;
}

void Snapshot::for_each_file(const FileVisitor& visitor, EntryRange numbers, const FileTest& test) const {
  const auto is_wanted = [&](const TreeEntry& entry, const TreePlace& place) {
    return entry.key.high < numbers.end &&
           (place.is_item ? entry.key.high >= numbers.begin : place.next.high > numbers.begin) &&
           (!test || test(entry.summary));
  };
  file_tree().walk(std::cref(is_wanted), [&](const TreeEntry& item, const TreePlace& place) {
    visitor(item.key.high, decode_file(item), {place.events, place.events + item.summary.events});
  });
}

EntryRange Snapshot::events_of_file(std::uint64_t number) const {
  const std::optional<PageTree::Item> item = last_file_up_to(number);
  if (!item) return {};
  const std::uint64_t end = item->place.events + item->entry->summary.events;
  return {item->entry->key.high == number ? item->place.events : end, end};
}

std::pair<std::uint64_t, EntryRange> Snapshot::file_at(std::uint64_t position) const {
  require(position < events(), "it has events of no file");
  const auto item =
      file_tree().last_where([&](const TreeEntry&, const TreePlace& place) { return place.events <= position; });
  const std::uint64_t begin = item.value().place.events;
  return {item->entry->key.high, {begin, begin + item->entry->summary.events}};
}

void FileCursor::seek(std::uint32_t row) {
  if (file_ != nullptr && row < end_row()) return;
  const auto [number, events] = snapshot_->file_at(extent_->position_of(std::max(row, extent_->first_row)));
  number_ = number;
  file_ = &snapshot_->file(number);
  begin_row_ = static_cast<std::int64_t>(events.begin - extent_->position + extent_->first_row);
  if (file_->entries() != events.end - events.begin)
    throw damage_error(snapshot_->store().address(), "two files have the same number");
}

}  // namespace skimdex::tag_index
