// Tasks that write small ROOT files for the user's own tools. Each writes the file `name` in the scratch `folder`.
#pragma once

#include <array>

#include "base/column.h"
#include "base/source.h"
#include "tag_index/provenance.h"

namespace skimdex::tasks {

/// One part of an entry list: entries of one stored tree.
struct ListedEntries {
  std::string address;
  std::string tree;
  EntryRanges entries;

  SKIMDEX_FIELDS(address, tree, entries)
};

struct EntryListTask {
  std::string folder;
  std::string name;
  std::string title;
  /// The path of a scratch file that holds `list_count` records of ListedEntries, in dataset order.
  std::string lists;
  std::uint64_t list_count = 0;
  tag_index::NewProvenance provenance;

  SKIMDEX_FIELDS(folder, name, title, lists, list_count, provenance)
};

struct HistogramAxis {
  std::vector<double> edges;
  bool has_equal_bins = false;
  std::string title;

  SKIMDEX_FIELDS(edges, has_equal_bins, title)
};

struct HistogramContents {
  /// Slashes in it make folders.
  std::string name;
  std::string title;
  std::vector<HistogramAxis> axes;
  /// These are in the order of FilledHistogram::cells. `squared_weights` is empty if there are no weights.
  Buffer<double> weights;
  Buffer<double> squared_weights;
  std::uint64_t entries = 0;
  /// The sums of w, w², wx and wx² over the bins, for the mean and width. If this is empty, the bins give those.
  std::vector<double> moments;

  SKIMDEX_FIELDS(name, title, axes, weights, squared_weights, entries, moments)
};

struct HistogramTask {
  std::string folder;
  std::string name;
  std::vector<HistogramContents> histograms;
  /// This is set only if the values come from events of ROOT files.
  std::optional<tag_index::NewProvenance> provenance;

  SKIMDEX_FIELDS(folder, name, histograms, provenance)
};

struct BossTagTask {
  static constexpr std::array kBranches{"entry", "runNo", "eventId", "totalCharged", "totalNeutral", "totalTrks"};

  std::string folder;
  std::string name;
  std::string dst;
  /// The values in event order. Each event has one value for each of kBranches.
  Buffer<std::int32_t> values;
  tag_index::NewProvenance provenance;

  SKIMDEX_FIELDS(folder, name, dst, values, provenance)
};

/// A null in a list.
struct MissingCell {
  SKIMDEX_FIELDS()
};

using TableCell = std::variant<bool, std::int64_t, std::uint64_t, double, std::string, MissingCell>;

struct TableValue {
  /// An index into TableContents::branches.
  std::uint32_t column = 0;
  std::vector<TableCell> cells;

  SKIMDEX_FIELDS(column, cells)
};

/// The values that one event has.
using TableRow = std::vector<TableValue>;

struct TableBranch {
  std::string name;
  /// kBool, kInt64, kUInt64, kDouble or kText.
  Type type = Type::kDouble;
  bool is_array = false;
  /// The branches that hold an array's length, and whether an event has the field. A name is empty if there is none.
  std::string counter;
  std::string presence;
  /// This is set for a field that only ever held an empty list: the indices of the arrays for its items' members. Such
  /// a field has no name and gets no branch. In events that have it, those arrays are empty.
  std::vector<std::uint32_t> members;

  SKIMDEX_FIELDS(name, type, is_array, counter, presence, members)
};

/// The contents of a flat TTree.
struct TableContents {
  std::string tree;
  std::vector<TableBranch> branches;
  /// The path of a scratch file that holds `records` records, each a vector of TableRow.
  std::string rows;
  std::uint64_t records = 0;

  SKIMDEX_FIELDS(tree, branches, rows, records)
};

/// The objects of one source that go to an output. Histograms are added up, and other objects are copied.
struct SourceObjects {
  SourceRef source;
  std::vector<std::string> paths;
  /// See TreeModel::stub.
  std::string stub;

  SKIMDEX_FIELDS(source, paths, stub)
};

/// Reads the provenance of the steps that led to some skims.
struct StepsTask {
  std::vector<SourceObjects> objects;

  SKIMDEX_FIELDS(objects)
};

struct StepsReply {
  /// The JSON of each step, by its path.
  std::map<std::string, std::string> texts;

  SKIMDEX_FIELDS(texts)
};

struct TableTask {
  std::string folder;
  std::string name;
  TableContents table;
  /// This is set only if the rows are events of ROOT files.
  std::optional<tag_index::NewProvenance> provenance;
  /// The sources' objects that hold the earlier steps of that provenance.
  std::vector<SourceObjects> objects;

  SKIMDEX_FIELDS(folder, name, table, provenance, objects)
};

struct ExportReply {
  std::uint64_t bytes_written = 0;

  SKIMDEX_FIELDS(bytes_written)
};

}  // namespace skimdex::tasks
