#pragma once

#include <unordered_map>

#include "base/scratch_file.h"
#include "skimdex/event.h"
#include "tasks/export_messages.h"

namespace skimdex {

/// Events on their way into a plain tree. The types of its branches are known only after the last.
class TableSpool {
 public:
  explicit TableSpool(std::string path) : file_(std::move(path)) {}

  /// Each member of a nested field gets a branch. Throws ErrorCode::kDamaged, and adds nothing, if a field does not fit
  /// the branch that earlier ones have made.
  void add(std::span<const Field> nested);
  /// The notices tell where the tree differs from the events.
  TableContents finish(std::string tree, std::vector<std::string>& notices);

 private:
  /// What the values of one field have been.
  struct Kinds {
    bool has_flags = false;
    bool has_reals = false;
    /// NaN and the infinities, and nulls in lists. They fit reals and texts alike.
    bool has_gaps = false;
    bool has_texts = false;
    bool has_scalars = false;
    bool has_arrays = false;
    bool has_integers = false;
    bool has_negatives = false;
    bool exceeds_double = false;
    bool exceeds_int64 = false;
    /// Those that had a value, and those that had an empty list.
    std::uint64_t events = 0;
    std::uint64_t empty_lists = 0;

    [[nodiscard]] bool is_array() const { return has_arrays || (!has_scalars && empty_lists > 0); }
    void note(const TableCell& cell);
    /// Throws if there is none.
    [[nodiscard]] Type type(std::string_view name) const;
  };

  /// Takes out the branches of fields that other events have members of, and that had no value themselves.
  void merge_empty_fields(std::vector<TableBranch>& branches);

  ScratchFile file_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::vector<std::pair<std::string, Kinds>> columns_;
  std::vector<TableRow> held_;
  std::size_t held_cells_ = 0;
  std::uint64_t events_ = 0;
};

}  // namespace skimdex
