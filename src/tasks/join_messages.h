// A join is made in three steps. Workers describe the joined files, workers write the ids of both sides in partitions,
// and the command matches those. IndexTasks then store the matches as tags.
#pragma once

#include "tag_index/id_partitions.h"
#include "tag_index/records.h"

namespace skimdex::tasks {

struct JoinedFileTask {
  std::string address;
  std::string tree;
  /// The dataset that gets the file's checksums. If this is empty, none are taken.
  std::string dataset;

  SKIMDEX_FIELDS(address, tree, dataset)
};

struct JoinedFileReply {
  tag_index::JoinedFile file;
  /// These two are as in Join.
  std::vector<ColumnInfo> columns;
  bool has_blank_entries = false;
  /// Says why the file or its tree cannot be read, and is else empty.
  std::string failure;

  SKIMDEX_FIELDS(file, columns, has_blank_entries, failure)
};

/// Reads the ids of a tree in some files, whose rows follow each other. Its items are the files.
struct IdScanTask {
  std::string folder;
  std::string name;
  std::string tree;
  /// A source with no identity is read as it is now, and may fail by itself.
  std::vector<SourceRef> sources;
  std::vector<expr::Definition> definitions;
  std::vector<std::string> ids;
  /// If not empty, the flag without which an entry counts as having no id.
  std::string flag;
  std::uint32_t partitions = 1;

  SKIMDEX_FIELDS(folder, name, tree, sources, definitions, ids, flag, partitions)
};

/// A file whose ids have been read.
struct ScannedFile {
  FileStamp stamp;
  /// Its rows among those of all scanned files.
  EntryRange rows;
  std::string failure;

  SKIMDEX_FIELDS(stamp, rows, failure)
};

struct IdScanReply {
  std::vector<ScannedFile> files;
  std::vector<tag_index::IdBatch> batches;

  SKIMDEX_FIELDS(files, batches)
};

/// The matches of the files of an IndexTask.
struct NewMatches {
  /// For each join, a scratch file with 64 bits for each scanned row: one more than its joined entry, or 0.
  std::vector<std::string> paths;
  /// It has an element for each file of the task.
  std::vector<ScannedFile> files;

  SKIMDEX_FIELDS(paths, files)
};

}  // namespace skimdex::tasks
