#pragma once

#include <map>

#include "rootio/basket_reader.h"
#include "rootio/cell_layout.h"
#include "rootio/root_cursor.h"

namespace skimdex {

/// A cell does not follow its layout.
class LayoutMismatch : public Error {
 public:
  LayoutMismatch(const Error& cause, std::uint64_t in_entry, const Part* in_part)
      : Error(cause), entry(in_entry), part(in_part) {}

  std::uint64_t entry;
  /// The innermost object, pointer or collection that was being read; null if none.
  const Part* part;
};

/// Takes values and lengths out of the cells of one branch. What nobody wants is skipped, by byte count where there
/// is one. Whatever is read must end exactly where its byte count or its cell does.
class CellDecoder {
 public:
  /// `counts` has, for each of the layout's counters, a value for each row to be decoded.
  CellDecoder(const CellLayout& layout, std::vector<std::span<const std::uint32_t>> counts);

  /// Appends the numbers or texts of a part to `values`. For a TClonesArray, its elements' `CLASS;VERSION`, and for a
  /// TObjArray that is not empty, the class of the first.
  void want_values(const Part& part, ColumnData& values);
  /// Appends the number of elements in each cell to `counts`, for a part that varies and lies in no array.
  void want_counts(const Part& part, Buffer<std::uint32_t>& counts);

  /// Decodes the next rows: the entries from `begin` up to `end`, all in `basket`. Throws LayoutMismatch.
  void decode(const Basket& basket, std::uint64_t begin, std::uint64_t end);

 private:
  struct Sink {
    ColumnData* values = nullptr;
    Buffer<std::uint32_t>* counts = nullptr;
    /// This part or one inside it has a sink, or is a counter.
    bool is_needed = false;
  };

  /// Returns whether the part or one inside it has a sink.
  bool mark_needed(const Part& part);

  // Each of these decodes all the cells and returns true, or adds nothing and returns false.
  bool decode_numbers_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end);
  bool decode_vectors_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end);

  void read_cell();
  /// Reads one member of `objects` objects. Only a collection stored member by member has more than one.
  void read_member(const Part& part, std::uint64_t objects, bool by_member);
  void read_instances(const Part& part, std::uint64_t count);
  void read_numbers(const Part& part, std::uint64_t count);
  void read_varying_numbers(const Part& part, std::uint64_t index, std::uint64_t count);
  void read_text(const Part& part);
  void read_object(const Part& part);
  void read_pointer(const Part& part);
  /// The object behind a pointer, or behind each of a TObjArray's.
  void read_target(const Part& target);
  void read_targets(const Part& target, std::uint32_t count);
  void read_collection(const Part& part, bool by_member, const char* frame_end);
  void read_root_collection(const Part& part);
  void read_clones(const Part& clone, std::string_view stored_class, std::uint32_t count, bool by_member);
  void read_class_version(const Part& object);
  std::uint32_t skip_tobject();
  std::string_view read_class_tag();
  /// Reads a byte count, and returns where the bytes that it counts end.
  const char* read_byte_count();
  void skip_to(const char* end);
  void require_at(const char* end) const;
  void note_count(const Part& part, std::uint64_t count);

  const CellLayout& layout_;
  std::vector<std::span<const std::uint32_t>> counts_;
  std::vector<Sink> sinks_;
  /// By counter slot, the counter's value in each of the objects being read.
  std::map<std::size_t, ColumnData> counters_in_cell_;
  Buffer<char> gathered_;
  std::size_t row_ = 0;

  std::string_view cell_;
  std::uint32_t cell_position_ = 0;
  RootCursor in_{std::string_view()};
  const Part* innermost_ = nullptr;
};

/// The values of a counter as lengths. Like ROOT, takes a negative count for zero.
Buffer<std::uint32_t> as_counts(const ColumnData& counter);

}  // namespace skimdex
