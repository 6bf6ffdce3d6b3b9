// Small ROOT files for the user's own tools. Each task writes the plain `name` in the scratch `folder`.
#pragma once

#include <array>

#include "base/column.h"
#include "base/source.h"
#include "tag_index/provenance.h"

namespace skimdex {

/// The next entries of an entry list.
struct ListedEntries {
  std::string address;
  EntryRanges entries;

  SKIMDEX_FIELDS(address, entries)
};

struct EntryListTask {
  std::string folder;
  std::string name;
  std::string title;
  std::string tree;
  /// A scratch file with this many records of ListedEntries, in dataset order.
  std::string lists;
  std::uint64_t list_count = 0;
  NewProvenance provenance;

  SKIMDEX_FIELDS(folder, name, title, tree, lists, list_count, provenance)
};

struct HistogramContents {
  std::string name;
  /// With the underflow first, and the overflow last. No squares means no weights.
  std::vector<double> weights;
  std::vector<double> squared_weights;
  std::uint64_t entries = 0;
  /// Over the bins, the sums of w, w², wx and wx², from which ROOT shows the mean and width.
  std::vector<double> moments;

  SKIMDEX_FIELDS(name, weights, squared_weights, entries, moments)
};

struct HistogramTask {
  std::string folder;
  std::string name;
  std::string title;
  std::string axis_title;
  std::vector<double> edges;
  bool has_equal_bins = false;
  std::vector<HistogramContents> histograms;
  /// If the values are of events of ROOT files.
  std::optional<NewProvenance> provenance;

  SKIMDEX_FIELDS(folder, name, title, axis_title, edges, has_equal_bins, histograms, provenance)
};

struct BossTagTask {
  static constexpr std::array kBranches{"entry", "runNo", "eventId", "totalCharged", "totalNeutral", "totalTrks"};

  std::string folder;
  std::string name;
  std::string dst;
  /// Event after event, one for each of the branches.
  Buffer<std::int32_t> values;
  NewProvenance provenance;

  SKIMDEX_FIELDS(folder, name, dst, values, provenance)
};

/// A null in a list.
struct MissingCell {
  SKIMDEX_FIELDS()
};

using TableCell = std::variant<bool, std::int64_t, std::uint64_t, double, std::string, MissingCell>;

struct TableValue {
  /// A place in TableContents::branches.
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
  /// The names of the branches that give an array's length, and whether an event has the field. Empty if none does.
  std::string counter;
  std::string presence;
  /// The places of the arrays that hold the members of its items, if it was never more than an empty list. It then has
  /// no name and gets no branch, and they are empty where it is.
  std::vector<std::uint32_t> members;

  SKIMDEX_FIELDS(name, type, is_array, counter, presence, members)
};

/// A plain tree.
struct TableContents {
  std::string tree;
  std::vector<TableBranch> branches;
  /// A scratch file with this many records, each a vector of TableRow.
  std::string rows;
  std::uint64_t records = 0;

  SKIMDEX_FIELDS(tree, branches, rows, records)
};

/// Histograms to add up, and other objects to copy.
struct SourceObjects {
  SourceRef source;
  std::vector<std::string> paths;
  /// As in TreeModel.
  std::string stub;

  SKIMDEX_FIELDS(source, paths, stub)
};

struct TableTask {
  std::string folder;
  std::string name;
  TableContents table;
  /// If the rows are events of ROOT files.
  std::optional<NewProvenance> provenance;
  /// The earlier steps of that provenance.
  std::vector<SourceObjects> objects;

  SKIMDEX_FIELDS(folder, name, table, provenance, objects)
};

struct ExportReply {
  std::uint64_t bytes_written = 0;

  SKIMDEX_FIELDS(bytes_written)
};

}  // namespace skimdex
