// Decides which columns an output has, and their types, before any event is read. So all parts and shards of an output
// agree, whatever their events hold.
#pragma once

#include "base/typed_columns.h"
#include "expr/value_parts.h"
#include "tag_index/snapshot.h"

namespace skimdex::output {

/// What an output has in place of a missing value.
enum class Missing : std::uint8_t {
  kNull,
  /// NaN for a real. Else 0, false or an empty text, beside a flag `has_NAME`.
  kFlagged,
  /// NaN for a real. Else 0, false or an empty text.
  kBlank,
  /// 0, false or an empty text, as where a skim joins files of which some lack a branch.
  kZero,
};

/// One part of a value, as it is wanted in an output.
struct WantedColumn {
  std::string name;
  expr::PartRequest request;
  /// The name of its counter, if it is a list of numbers in a ROOT file. That must have been added before.
  std::string counter;
  /// If set, it replaces the type that the expression has.
  std::optional<Type> type;
  Missing missing = Missing::kNull;
  /// A counter is only needed, and not written, if the output copies it from the source.
  bool is_written = true;
};

/// Returns whether `text` compiles, and stands for objects or tuples.
bool stands_for_objects(const std::string& text, const expr::Catalog& catalog);

/// Returns a column for each part of `source`, named as in `jets_pt`.
std::vector<WantedColumn> parts_as_columns(const std::string& name, const std::string& source,
                                           const expr::ValueParts& parts);

/// Returns the stored column that holds the length of the array `name` in all files, or an empty text.
std::string stored_counter(const std::string& name, const expr::Catalog& catalog);

/// Returns the source of an expression that stands for the column, definition or label `name`.
std::string source_of_name(const std::string& name, const expr::Catalog& catalog);

class TableLayout {
 public:
  struct Column {
    ColumnForm form;
    WantedColumn wanted;
    /// The number of its CompiledPart::lengths.
    std::size_t length_columns = 0;
    /// The index of its counter.
    std::optional<std::size_t> counter;
    bool has_flag = false;
  };

  /// The events come from files of these `schemas`. The snapshot must outlive the layout.
  TableLayout(const tag_index::Snapshot& snapshot, std::vector<std::uint32_t> schemas)
      : snapshot_(&snapshot), schemas_(std::move(schemas)) {}

  /// Returns a layout for the same events, with no columns.
  [[nodiscard]] TableLayout empty_copy() const { return {*snapshot_, schemas_}; }

  /// Throws if the column cannot be read, or its name is taken or unfit for a ROOT file.
  void add(WantedColumn wanted);
  [[nodiscard]] bool has(const std::string& name) const { return places_.contains(name); }
  /// Returns how many of the schemas have a stored column.
  [[nodiscard]] std::size_t schemas_with(const std::string& column) const;

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::vector<expr::PartRequest> requests() const;
  /// Returns the columns of a TypedBatch: those that are written, each followed by its flag if it has one.
  [[nodiscard]] std::vector<ColumnForm> forms() const;
  /// Returns the names of the columns that get zeros in some files.
  [[nodiscard]] const std::vector<std::string>& zero_filled() const { return zero_filled_; }

 private:
  [[nodiscard]] Type type_of(const std::string& column) const;
  [[nodiscard]] bool may_lack(const expr::Expr& leaf) const;
  void take_name(const std::string& name);

  const tag_index::Snapshot* snapshot_;
  std::vector<std::uint32_t> schemas_;
  std::vector<Column> columns_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::string> zero_filled_;
};

/// Returns the layout of the columns of `select`, which are expressions or globs; none gives file, entry and the ids.
TableLayout layout_of_columns(const tag_index::Snapshot& snapshot, const Cut& cut,
                              const std::vector<std::string>& texts, bool is_for_root);

}  // namespace skimdex::output
