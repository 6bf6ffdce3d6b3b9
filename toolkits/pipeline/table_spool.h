#pragma once

#include <unordered_map>

#include "base/scratch_file.h"
#include "skimdex/event.h"
#include "tasks/export_messages.h"

namespace skimdex::pipeline {

/// Buffers events on disk for a plain ROOT tree, whose branch types are known only after the last event.
class TableSpool {
 public:
  explicit TableSpool(std::string path) : file_(std::move(path)) {}

  /// Adds an event. Each member of a nested field gets a branch. Throws ErrorCode::kDamaged, and adds nothing, if a
  /// field's type conflicts with that of earlier events.
  void add(std::span<const Field> nested);
  /// Returns the tree's description. Adds notices about renamed branches, and fields that some events lack.
  tasks::TableContents finish(std::string tree, std::vector<std::string>& notices);

 private:
  /// Summarises the values of one field, from which its branch type is chosen.
  struct ValueSummary {
    bool has_flags = false;
    bool has_reals = false;
    /// Whether NaN, an infinity, or a null within a list occurred. These fit both real and text branches.
    bool has_gaps = false;
    bool has_texts = false;
    bool has_scalars = false;
    bool has_arrays = false;
    bool has_integers = false;
    bool has_negatives = false;
    bool exceeds_double = false;
    bool exceeds_int64 = false;
    /// The number of events that had a value, and the number that had an empty list.
    std::uint64_t events = 0;
    std::uint64_t empty_lists = 0;

    [[nodiscard]] bool is_array() const { return has_arrays || (!has_scalars && empty_lists > 0); }
    void note(const tasks::TableCell& cell);
    /// Returns the branch type that holds all the values. Throws if there is none.
    [[nodiscard]] Type type(std::string_view name) const;
  };

  /// Drops the branch of a field that never had a value, if other events have nested members under its name.
  void merge_empty_fields(std::vector<tasks::TableBranch>& branches);

  ScratchFile file_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::vector<std::pair<std::string, ValueSummary>> columns_;
  std::vector<tasks::TableRow> buffer_;
  std::size_t buffered_cells_ = 0;
  std::uint64_t events_ = 0;
};

}  // namespace skimdex::pipeline
