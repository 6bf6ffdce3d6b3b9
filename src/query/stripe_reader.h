#pragma once

#include <set>

#include "column_cache/file_columns.h"
#include "query/stripe_events.h"
#include "tasks/task_queue.h"

namespace skimdex::query {

/// Gets the columns of stripes from the cache. Where that lacks some and it pays, workers first read them into it.
class StripeReader {
 public:
  /// Gives what is to be read in the files of a schema.
  using InputsOf = std::function<std::vector<tag_index::Input>(std::uint32_t schema)>;

  /// `cache` may be null.
  StripeReader(const tag_index::Snapshot& snapshot, tasks::WorkerPool& workers, cache::Cache* cache, InputsOf inputs_of)
      : snapshot_(snapshot), workers_(workers), cache_(cache), inputs_of_(std::move(inputs_of)) {}

  /// Returns whether there is a cache to use. The workers of a Dask cluster have their own.
  [[nodiscard]] bool is_on() const {
    return cache_ != nullptr && !workers_.has_dask_cluster() && cache_->limit_bytes() > 0;
  }

  /// Sets StripeEvents::columns where it can, and passes over stripes that have theirs or no events. The other events
  /// are for the caller to read from their files, which also shows what is wrong with a file. Nothing is read of a file
  /// for which `is_answered` is true.
  void provide(std::span<StripeEvents> wave, const std::function<bool(const tag_index::FileRecord&)>& is_answered = {});

  /// Like provide(), for rows that one thread takes in turn. Workers could read ahead of that thread, and filling would
  /// make it wait. So unless they are few, stripes of which under half is needed are filled only on their second use.
  void provide_for_rows(std::span<StripeEvents> wave);
  /// Like provide(), but reads nothing. Stripes that it provides count as used.
  void provide_cached(std::span<StripeEvents> wave);

  /// What provide() would do, and the caller after it.
  struct Forecast {
    /// The events for which no file is opened.
    std::uint64_t cached_events = 0;
    std::set<std::uint64_t> files_read;
    std::set<std::string> branches_cached;
    std::set<std::string> branches_read;
  };
  /// Changes nothing, and counts as no use.
  void foresee(std::span<StripeEvents> wave, Forecast& forecast);

  /// Returns whether workers have read columns that the cache then had no room for.
  [[nodiscard]] bool has_read_in_vain() const { return has_read_ && cache_->has_refused_columns(); }
  /// Returns the compressed bytes that workers have read.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  using Tags = std::vector<column_cache::Tag>;

  /// A stripe's events may lie in two extents.
  struct Stripe {
    std::vector<StripeEvents*> parts;
    column_cache::StripeUse use;
  };
  struct File {
    const tag_index::FileRecord* record = nullptr;
    std::uint64_t number = 0;
    const std::optional<Tags>* tags = nullptr;
    std::vector<Stripe> stripes;
    /// It is absent if the file has changed, or if the cache cannot keep the tags.
    std::optional<column_cache::FileColumns> cached;
    /// The entries that the cache holds as events, once that has been asked.
    std::optional<EntryRanges> cached_events;
  };

  const std::optional<Tags>& tags_in(std::uint32_t schema);
  std::vector<File> files_of(std::span<StripeEvents> wave);
  /// Verifies and provides the stripes that have all their columns and are not provided yet.
  void open_complete(std::span<File> files);
  /// Returns the tags that the stripe lacks if it pays to read them whole, and else none.
  Tags to_fill(File& file, const Stripe& stripe);
  bool are_events_cached(File& file, const Stripe& stripe);
  void fill(std::span<File> files, const std::function<bool(const tag_index::FileRecord&)>& is_answered);
  void submit(File& file, Tags tags, EntryRanges stripes, tasks::TaskQueue& queue);

  const tag_index::Snapshot& snapshot_;
  tasks::WorkerPool& workers_;
  cache::Cache* cache_;
  InputsOf inputs_of_;
  std::map<std::uint32_t, std::optional<Tags>> by_schema_;
  bool has_read_ = false;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace skimdex::query
