#include "tag_index/snapshot.h"

#include "base/error_context.h"
#include "expr/binder.h"
#include "expr/definitions.h"
#include "tag_index/samples.h"
#include "tag_index/segment.h"

namespace skimdex::tag_index {
namespace {

/// Further segments are opened for each use, which bounds memory and stays under the kernel's limit on mappings.
constexpr std::size_t kMaxKeptSegments = 2048;
constexpr std::size_t kMaxKeptRemoteSegments = 64;

constexpr std::size_t kMaxAddedDefinitions = 1000;
/// The limit on the entries of one file, so that sums of entries and rows cannot overflow.
constexpr std::uint64_t kMaxEntries = std::uint64_t{1} << 56;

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

Manifest manifest_in(const ObjectReader& object) {
  auto manifest = decode<Manifest>(object.root(), object.format());
  // Format 1 does not say whether the user named the ids.
  if (object.format() == 1) manifest.settings.are_ids_named = !manifest.settings.profile.ids.empty();
  for (const SchemaRow& schema : manifest.schemas) {
    const auto is_known = [](TagLevel holding) { return holding <= TagLevel::kValues; };
    object.require(
        schema.tag_levels.size() == manifest.columns.size() && std::ranges::all_of(schema.tag_levels, is_known),
        "a schema does not fit the columns");
  }
  for (const ColumnInfo& column : manifest.columns) object.require(column.type <= Type::kOpaque, "a type is not known");
  object.require(manifest.settings.ids.size() <= 3, "an id has too many fields");
  for (const SegmentInfo& segment : manifest.segments) {
    const auto is_range = [](const IdColumn& id) {
      return expr::kMinInteger <= id.least && id.least <= id.greatest && id.greatest <= expr::kMaxInteger;
    };
    object.require(segment.rows <= kMaxSegmentRows && std::ranges::all_of(segment.ids, is_range),
                   "a segment's ranges are impossible");
  }
  for (const Extent& extent : manifest.extents) {
    object.require(extent.segment < manifest.segments.size() && extent.schema < manifest.schemas.size() &&
                       extent.rows > 0 && extent.first_entry <= kMaxEntries &&
                       std::uint64_t{extent.first_row} + extent.rows <= manifest.segments[extent.segment].rows,
                   "an extent lies outside the segments");
  }
  object.require(manifest.file_numbers <= manifest.file_pages.size() * kFilesPerPage, "it has too few pages of files");
  return manifest;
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

std::optional<Manifest> find_manifest(const storage::Store& store, std::uint64_t version) {
  const ObjectReader object(store, manifest_path(version), kManifestMagic);
  return object.root().empty() ? std::nullopt : std::optional(manifest_in(object));
}

Snapshot::Stored::Stored(std::shared_ptr<const storage::Store> own_store, std::optional<std::uint64_t> wanted_version)
    : store(std::move(own_store)),
      version(wanted_version ? *wanted_version : latest_version(*store)),
      manifest_object(open_manifest(*store, version, !wanted_version)),
      manifest(manifest_in(manifest_object)),
      labels(labels_in(manifest)),
      segments(manifest.segments.size()),
      pages(manifest.file_pages.size()) {}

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

std::shared_ptr<const Segment> Snapshot::segment(std::uint32_t index) const {
  std::shared_ptr<const Segment>& kept = stored_->segments[index];
  std::unique_lock lock(stored_->mutex);
  if (kept) return kept;
  lock.unlock();
  auto segment = std::make_shared<const Segment>(store(), manifest().segments[index].name);
  segment->object().require(segment->record().rows == manifest().segments[index].rows, "it is another segment");
  lock.lock();
  if (kept) return kept;
  if (stored_->kept_segments < (store().is_local() ? kMaxKeptSegments : kMaxKeptRemoteSegments)) {
    kept = segment;
    ++stored_->kept_segments;
  }
  return segment;
}

const FileRecord& Snapshot::file(std::uint64_t number) const {
  if (number >= manifest().file_numbers) fail(ErrorCode::kDamaged, "{} has events of no file", store().address());
  const std::scoped_lock lock(stored_->mutex);
  std::vector<FileRecord>& page = stored_->pages[number / kFilesPerPage];
  if (page.empty()) {
    const ObjectReader object(store(), file_page_path(manifest().file_pages[number / kFilesPerPage]), kFilePageMagic);
    auto records = decode<std::vector<FileRecord>>(object.root(), object.format());
    const std::uint64_t first = number - number % kFilesPerPage;
    object.require(records.size() == std::min(kFilesPerPage, manifest().file_numbers - first), "it is another page");
    for (FileRecord& file : records) {
      file.change_sources([&](SourceRef& source) {
        if (!source.checksums.object.empty()) source.checksums.dataset = store().address();
      });
      if (JoinPlace& joins = file.additions.joins; !joins.digest.empty())
        joins = {joins.digest, store().address(), version(), first + (&file - records.data())};
      std::uint64_t rows = 0;
      for (const Span& span : file.spans) rows += span.rows;
      object.require(rows == file.entries() && (file.tree || file.spans.empty()),
                     "a file's rows do not add up to its entries");
    }
    page = std::move(records);
  }
  return page[number % kFilesPerPage];
}

FileCursor::FileCursor(const Snapshot& snapshot, const Extent& extent)
    : snapshot_(&snapshot),
      number_(extent.first_file),
      begin_row_(std::int64_t{extent.first_row} - static_cast<std::int64_t>(extent.first_entry)),
      file_(&snapshot.file(number_)) {}

void FileCursor::seek(std::uint32_t row) {
  while (row >= end_row()) {
    begin_row_ = end_row();
    file_ = &snapshot_->file(++number_);
  }
}

}  // namespace skimdex::tag_index
