#include "rootio/index_task.h"

#include "column_cache/cached_columns.h"
#include "column_cache/keys.h"
#include "net/address.h"
#include "rootio/file_contents.h"
#include "rootio/joined_columns.h"
#include "rootio/matcher_evaluator.h"
#include "rootio/provenance_objects.h"
#include "rootio/source_reader.h"
#include "rootio/survey.h"
#include "sources/sources.h"
#include "tag_index/indexer.h"

namespace skimdex::rootio {
namespace {

constexpr std::size_t kMaxTreesSurveyed = 8;

/// Returns every label that any origin has. Its value is empty unless all origins agree on it.
Labels shared_labels(const std::vector<tag_index::Origin>& origins) {
  Labels shared;
  for (const tag_index::Origin& origin : origins) shared.insert(origin.labels.begin(), origin.labels.end());
  for (const tag_index::Origin& origin : origins) {
    if (origin.events == 0 && origin.labels.empty()) continue;
    for (auto& [name, value] : shared) {
      if (expr::label_value(origin.labels, name) != value) value.clear();
    }
  }
  return shared;
}

/// A skim's provenance takes precedence over the profile's matchers, which would see only what the skim kept.
void add_labels_and_sums(SourceFile& file, ColumnSource* events, const tag_index::Settings& settings,
                         std::optional<FoundProvenance> provenance, tag_index::FileRecord& record) {
  MatcherEvaluator evaluator(file, settings.tree, events);
  for (const auto& [name, matchers] : settings.profile.labels) {
    record.found_labels = expr::with_changes(std::move(record.found_labels), {{name, evaluator.value(matchers)}});
  }
  if (record.source.is_recovered) record.found_labels[expr::kRecoveredLabel] = "true";
  if (!provenance) {
    record.weights = evaluator.sum(settings.profile.sum_of_weights);
    // A side tree may have been saved earlier or later than the events that were recovered.
    if (record.source.is_recovered && record.weights && record.weights->tree != settings.tree) record.weights.reset();
    return;
  }
  record.lineage = std::move(provenance->lineage);
  record.found_labels = expr::with_changes(std::move(record.found_labels), shared_labels(record.lineage->origins));
}

/// Returns whether tags that were read from `before` are still valid for `now`, which has the same address.
bool has_same_bytes(const SourceRef& before, const SourceRef& now) {
  if (net::is_on_server(now.address)) return before.stamp == now.stamp && before.may_be_copy_of(now);
  return !now.content.empty() && before.content == now.content;
}

/// Returns whether the file, friends and plug-ins that gave `before` its columns are unchanged in `now`.
bool keeps_columns(const tag_index::FileRecord& before, const tag_index::FileRecord& now) {
  const auto keeps_friend = [&](const tag_index::Friend& old) {
    return std::ranges::any_of(now.additions.friends, [&](const tag_index::Friend& other) {
      return other.name == old.name && other.tree.path == old.tree.path && has_same_bytes(old.source, other.source);
    });
  };
  const auto keeps_plugin = [&](const tag_index::Plugin& old) {
    return std::ranges::count(now.additions.plugins, old) > 0;
  };
  return has_same_bytes(before.source, now.source) && std::ranges::all_of(before.additions.friends, keeps_friend) &&
         std::ranges::all_of(before.additions.plugins, keeps_plugin);
}

class FileIndexer {
 public:
  FileIndexer(const tasks::IndexTask& task, const RunOptions& options, std::span<const std::string> trusted,
              JoinedTrees& joined, const Heartbeat& heartbeat)
      : task_(task),
        cache_(options),
        trusted_(trusted),
        joined_(joined.of(task.settings.joins, task.dataset)),
        heartbeat_(heartbeat),
        store_(storage::open_store(task.dataset)),
        indexer_(*store_, task.settings, heartbeat),
        stored_(*store_),
        settings_checksum_(task.settings.indexing_checksum()),
        joins_digest_(task.settings.joins_digest()) {
    for (const tag_index::FileRecord& file : task.known) known_[file.source.address] = &file;
  }

  /// A file that cannot be read becomes a failure in the reply.
  void add(std::size_t item) {
    std::exception_ptr write_error;
    try {
      tag_index::FileRecord record;
      propagate_read_errors([&] {
        try {
          record = read_file(item);
        } catch (const tag_index::Indexer::WriteError&) {
          write_error = std::current_exception();
          throw;
        }
      });
      if (sources::source_stamp(record.source.address) != record.source.stamp)
        fail(ErrorCode::kFailed, "it changed while it was read");
      reply_.files.push_back(std::move(record));
      std::ranges::move(answers_, std::back_inserter(reply_.surveys));
    } catch (const std::exception& error) {
      // After a write error the indexer is unusable, so that error takes precedence over a failed read.
      if (write_error) std::rethrow_exception(write_error);
      if (const auto* own = dynamic_cast<const Error*>(&error); own != nullptr && sources::is_fatal_to_run(*own)) throw;
      reply_.failures.push_back({task_.addresses[item], error.what()});
    }
  }

  tasks::IndexReply finish() {
    indexer_.flush();
    if (!reply_.files.empty()) place_checksums();
    reply_.segments = indexer_.segments();
    for (const auto& [digest, schema] : indexer_.schemas()) reply_.schemas.push_back({digest, schema});
    return std::move(reply_);
  }

 private:
  /// `known` is the dataset's record of the file that `address` belongs to, or null.
  [[nodiscard]] std::unique_ptr<SourceFile> open(const std::string& address, const tag_index::FileRecord* known) const {
    if (!task_.records_checksums) return std::make_unique<SourceFile>(address, heartbeat_, task_.recovers);
    SourceFile::ForIndexing indexing{.recovers = task_.recovers};
    if (known != nullptr) {
      known->for_each_source([&](const SourceRef& source) {
        if (source.address == address) indexing.known = &source;
      });
    }
    return std::make_unique<SourceFile>(address, indexing, heartbeat_);
  }

  /// Call this after reading the file, since a remote file has checksums only for the blocks that were read.
  void keep_checksums(const SourceFile& file) {
    if (task_.records_checksums) tables_[file.source().address] = file.checksums()->bytes();
  }

  void describe_friends(SourceFile& file, tag_index::FileRecord& record, const tag_index::FileRecord* known) {
    for (tag_index::Friend& other : record.additions.friends) {
      with_friend_context(other, [&] {
        if (other.source.address == record.source.address) return describe_friend(other, file, record.entries());
        const std::unique_ptr<SourceFile> own = open(other.source.address, known);
        describe_friend(other, *own, record.entries());
        keep_checksums(*own);
      });
    }
  }

  /// Throws unless the file's ids were read, and from the same bytes.
  [[nodiscard]] const tasks::ScannedFile& scan_of(std::size_t item, const tag_index::FileRecord& record) const {
    const tasks::ScannedFile& scanned = task_.matches.files.at(item);
    if (!scanned.failure.empty()) fail(ErrorCode::kFailed, "{}", scanned.failure);
    if (scanned.stamp != record.source.stamp || scanned.rows.end - scanned.rows.begin != record.entries())
      fail(ErrorCode::kFailed, "it changed while it was read");
    return scanned;
  }

  void describe_columns(const ColumnSource& source, tag_index::FileRecord& record) {
    tag_index::Schema schema{source.columns(), {source.columns().size(), tag_index::TagLevel::kNothing}};
    record.schema = digest(encode(schema));
    if (std::ranges::count(reply_.schemas, record.schema, &tasks::NamedSchema::digest) == 0)
      reply_.schemas.push_back({record.schema, std::move(schema)});
  }

  /// Takes each tag from the dataset if that has it, else from the cache, and else from the file.
  void add_events(ColumnSource& source, tag_index::FileRecord& record, const tag_index::FileRecord* known) {
    tag_index::StoredTags* stored = nullptr;
    if (known != nullptr && keeps_columns(*known, record)) {
      const tag_index::Schema& schema =
          std::ranges::find(task_.schemas, known->schema, &tasks::NamedSchema::digest)->schema;
      stored = &stored_;
      stored_.select_file(*known, schema);
      if (known->additions.joins.digest != joins_digest_) stored_.forget_joined(schema);
    }
    std::deque<column_cache::CachedColumns> caches;
    ColumnSource* nearest = &source;
    for (std::string& key : column_cache::file_keys_for_indexing(record)) {
      if (!cache_.has_columns(key)) continue;
      nearest = &caches.emplace_back(cache_, std::move(key), *nearest);
    }
    indexer_.add(*nearest, record, stored);
  }

  /// The answers only save later work, so a survey that fails or would take long is left out.
  void answer_surveys(SourceFile& file) {
    answers_.clear();
    for (std::size_t i = 0; i < task_.surveys.size() && file.tree_paths().size() <= kMaxTreesSurveyed; ++i) {
      try {
        answers_.push_back({reply_.files.size(), i, survey(file, task_.surveys[i], trusted_, heartbeat_)});
      } catch (const Error& error) {
        if (sources::is_fatal_to_run(error)) throw;
      }
    }
  }

  tag_index::FileRecord read_file(std::size_t item) {
    const tag_index::Settings& settings = task_.settings;
    const tag_index::FileRecord* known = known_[task_.addresses[item]];
    const std::unique_ptr<SourceFile> file = open(task_.addresses[item], known);
    tag_index::FileRecord record;
    record.source = file->identified();
    record.settings = settings_checksum_;
    record.additions = {task_.friends.at(item), settings.profile.plugins, {joins_digest_}};
    // What a skim says of its sources does not hold for a part of it.
    std::optional<FoundProvenance> provenance =
        record.source.is_recovered ? std::nullopt : read_provenance(*file, settings.tree);
    list_contents(*file, settings, provenance ? provenance->side_trees : std::set<std::string>(), record);
    if (record.tree) {
      describe_friends(*file, record, known);
      EventColumns columns(*file, settings.tree, record.additions.friends);
      columns.require_same_ids(settings.ids);
      columns.add_from_metadata();
      if (!joined_.empty()) add_new_joins(columns, joined_, task_.matches.paths, scan_of(item, record));
      columns.add_plugins(record.additions.plugins, trusted_);
      add_labels_and_sums(*file, &columns, settings, std::move(provenance), record);
      task_.only_describes ? describe_columns(columns, record) : add_events(columns, record, known);
      reply_.bytes_read += columns.bytes_read();
    } else {
      record.additions = {};
      add_labels_and_sums(*file, nullptr, settings, std::move(provenance), record);
    }
    keep_checksums(*file);
    answer_surveys(*file);
    return record;
  }

  void place_checksums() {
    const std::map<std::string, ChecksumLocation> places = tag_index::store_checksums(*store_, tables_);
    for (tag_index::FileRecord& file : reply_.files) {
      file.change_sources([&](SourceRef& source) {
        if (places.contains(source.address)) source.checksums = places.at(source.address);
      });
    }
  }

  const tasks::IndexTask& task_;
  cache::Cache cache_;
  std::span<const std::string> trusted_;
  std::vector<std::shared_ptr<JoinedTree>> joined_;
  const Heartbeat& heartbeat_;
  std::unique_ptr<storage::Store> store_;
  tag_index::Indexer indexer_;
  tag_index::StoredTags stored_;
  std::uint64_t settings_checksum_;
  std::string joins_digest_;
  /// Both maps are keyed by address.
  std::map<std::string, const tag_index::FileRecord*> known_;
  std::map<std::string, std::string> tables_;
  /// The surveys of the file that is being read.
  std::vector<tasks::AnsweredSurvey> answers_;
  tasks::IndexReply reply_;
};

}  // namespace

tasks::IndexReply run_index_task(const tasks::IndexTask& task, const RunOptions& options,
                                 std::span<const std::string> trusted, JoinedTrees& joined, const Heartbeat& heartbeat,
                                 const std::function<void(std::uint64_t item)>& start_item) {
  FileIndexer indexer(task, options, trusted, joined, heartbeat);
  for (std::size_t item = 0; item < task.addresses.size(); ++item) {
    start_item(item);
    indexer.add(item);
  }
  return indexer.finish();
}

}  // namespace skimdex::rootio
