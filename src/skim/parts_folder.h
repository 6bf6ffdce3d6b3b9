#pragma once

#include "output/outputs.h"
#include "query/dataset_share.h"

namespace skimdex::skim {

struct OutputPart {
  std::string name;
  query::DatasetShare share;

  SKIMDEX_FIELDS(name, share)
};

/// The folder of a skim in parts, as one shard's job sees it. A hidden record there says what was asked for, and lists
/// each part before it appears. So a part that is listed and exists is finished.
class PartsFolder {
 public:
  /// `request` is a digest of all that decides what the parts hold. Throws if the same job is running, or if the folder
  /// has parts of another request. With `force`, such parts are deleted instead.
  PartsFolder(const std::string& folder, const tag_index::Snapshot& snapshot, const std::string& dataset,
              std::string request, Shard shard, bool force);
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;
  ~PartsFolder();

  [[nodiscard]] const std::vector<OutputPart>& parts() const { return record_.parts; }
  [[nodiscard]] std::string path_of(const OutputPart& part) const { return folder_ / part.name; }
  /// Returns the folder for drafts, which starts empty.
  [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_; }
  /// Returns the prefix of this shard's file names.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  /// Adds parts to the record, durably. Throws if one of their names is taken by a file that may not be replaced.
  void list(std::span<const OutputPart> more);
  /// Moves a listed part from scratch() into place. Its permissions are no wider than those of any replaced part.
  void publish(const OutputPart& part) const;
  /// Call it once all parts are published.
  void finish() const;

 private:
  struct Record {
    std::string request;
    std::uint64_t shards = 1;
    /// The dataset's name and version, for messages.
    std::string dataset;
    std::vector<OutputPart> parts;

    SKIMDEX_FIELDS(request, shards, dataset, parts)
  };

  void check_other_jobs() const;
  void resume_earlier_job();
  void remove_existing(std::span<const OutputPart> parts);
  void remember_permissions(const std::string& replaced) const;

  std::filesystem::path folder_;
  std::string prefix_;
  std::string record_name_;
  std::filesystem::path scratch_;
  /// An empty file with the permissions that the deleted parts had in common. It lasts until the job is finished.
  std::filesystem::path permissions_;
  bool force_;
  output::OutputGuard guard_;
  std::shared_ptr<storage::Store> records_;
  Descriptor lock_;
  Record record_;
  bool is_recorded_ = false;
};

}  // namespace skimdex::skim
