#pragma once

#include "output/outputs.h"
#include "query/share.h"

namespace skimdex::skim {

struct Part {
  std::string name;
  query::Share share;

  SKIMDEX_FIELDS(name, share)
};

/// The folder of a skim in parts, as one shard's job sees it. A hidden record there says what was asked for, and lists
/// each part before it appears. So a part that is listed and exists is finished.
class PartsFolder {
 public:
  /// `request` is a digest of all that decides what the parts hold. Throws if the folder has parts of another request,
  /// which with `force` it deletes, or if the same job is running.
  PartsFolder(const std::string& folder, const tag_index::Snapshot& snapshot, const std::string& dataset,
              std::string request, Shard shard, bool force);
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;
  ~PartsFolder();

  [[nodiscard]] const std::vector<Part>& parts() const { return record_.parts; }
  [[nodiscard]] std::string path_of(const Part& part) const { return folder_ / part.name; }
  /// For drafts. It starts empty.
  [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_; }
  /// What this shard's names start with.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  /// Durably. Throws if one of the names is taken, and may not be freed.
  void list(std::span<const Part> more);
  /// Moves a listed part from scratch() to its place. It is open to nobody whom any part that it replaces kept out.
  void publish(const Part& part) const;
  /// Says that all parts are there.
  void finish() const;

 private:
  struct Record {
    std::string request;
    std::uint64_t shards = 1;
    /// With its version, for messages.
    std::string dataset;
    std::vector<Part> parts;

    SKIMDEX_FIELDS(request, shards, dataset, parts)
  };

  void check_other_jobs() const;
  void take_over();
  void clear_names(std::span<const Part> parts);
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
