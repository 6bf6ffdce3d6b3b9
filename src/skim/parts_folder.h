// The folder of a skim in parts, on a disk or in S3. Hidden records there say what was asked for, and list each part
// before it appears. So a part that is listed and exists is finished.
#pragma once

#include "execute/plan.h"
#include "output/outputs.h"
#include "query/dataset_share.h"

namespace skimdex::skim {

struct OutputPart {
  std::string name;
  query::DatasetShare share;

  SKIMDEX_FIELDS(name, share)
};

/// The job of one shard. Its parts are written in *batches*, each from some of the files, on any machine.
struct PartsJob {
  /// The folder's absolute path, or its address in S3.
  std::string folder;
  Shard shard;
  /// A random name, which tells the job's records from those of the jobs that it has replaced.
  std::string id;
  bool force = false;

  SKIMDEX_FIELDS(folder, shard, id, force)

  /// Returns the prefix of the shard's file names.
  [[nodiscard]] std::string prefix() const;
  /// Returns the local folder that holds its drafts, unless the parts go to S3.
  [[nodiscard]] std::optional<std::filesystem::path> drafts() const;
};

/// What the records of a folder hold. That of a job has no `parts`, and a list has nothing else, but for `events`.
struct PartsRecord {
  /// A digest of all that decides what the parts hold.
  std::string request;
  std::uint64_t shards = 1;
  /// The dataset's name and version, for messages.
  std::string dataset;
  std::vector<OutputPart> parts;
  std::string id;
  std::vector<query::DatasetShare> batches;
  /// The list that ends a batch says how many events it has.
  std::uint64_t events = 0;

  SKIMDEX_FIELDS(request, shards, dataset, parts)
  SKIMDEX_ADDED_FIELDS(2, id, batches, events)
};

/// Lists and publishes parts. Two of these may work on one batch at once, as when Dask has given up on a worker that
/// still runs: the first to write a list decides, and each part appears once.
class PartsFolder {
 public:
  PartsFolder(PartsJob job, const tag_index::Snapshot& snapshot);
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;
  ~PartsFolder();

  [[nodiscard]] const PartsJob& job() const { return job_; }
  [[nodiscard]] std::string path_of(const OutputPart& part) const { return job_.folder + "/" + part.name; }
  /// Returns nothing unless the part exists.
  [[nodiscard]] std::optional<std::uint64_t> size_of(const OutputPart& part) const;
  /// Returns a folder for drafts that is this object's own.
  const std::filesystem::path& scratch();

  /// Returns the list with this name, if the job has written one.
  [[nodiscard]] std::optional<PartsRecord> find_list(const std::string& name) const;
  /// Writes a list durably, and returns false if it was written before. Throws if the name of one of its parts is taken
  /// by a file that may not be replaced.
  bool add_list(const std::string& name, const PartsRecord& list);
  /// Moves a listed part from scratch() into place. Its permissions are no wider than those of any replaced part.
  void publish(const OutputPart& part);
  /// Deletes those of the parts that exist. Throws unless they may be replaced.
  void remove(std::span<const OutputPart> parts);

 private:
  void remember_permissions(const std::string& replaced);

  PartsJob job_;
  const tag_index::Snapshot& snapshot_;
  output::OutputGuard guard_;
  std::shared_ptr<storage::Store> parts_;
  std::shared_ptr<storage::Store> records_;
  std::optional<ScratchFolder> temporary_;
  std::filesystem::path scratch_;
};

/// A command's hold on the job of its shard. It resumes the job that the folder has, or starts a new one.
class PartsClaim {
 public:
  /// `wanted` has the request, the dataset, and the batches for a new job. Throws if the same job is running, or if the
  /// folder has parts of another request. With `force`, such parts are deleted instead.
  PartsClaim(const std::string& folder, Shard shard, bool force, PartsRecord wanted,
             const tag_index::Snapshot& snapshot);
  PartsClaim(const PartsClaim&) = delete;
  PartsClaim& operator=(const PartsClaim&) = delete;
  ~PartsClaim();

  [[nodiscard]] const PartsJob& job() const { return job_; }
  [[nodiscard]] const std::vector<query::DatasetShare>& batches() const { return record_.batches; }
  /// Call it once all parts are published.
  void finish() const;

 private:
  void check_other_jobs() const;
  void start_or_resume(const tag_index::Snapshot& snapshot);

  /// The folder as the user named it.
  std::string name_;
  PartsJob job_;
  PartsRecord record_;
  std::shared_ptr<storage::Store> records_;
  Descriptor lock_;
};

}  // namespace skimdex::skim
