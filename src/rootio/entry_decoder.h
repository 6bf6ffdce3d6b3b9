#pragma once

#include <map>

#include "rootio/basket_reader.h"
#include "rootio/entry_layout.h"
#include "rootio/root_cursor.h"

namespace skimdex::rootio {

/// Thrown when a raw entry does not follow its branch's layout.
class LayoutMismatch : public Error {
 public:
  LayoutMismatch(const Error& cause, std::uint64_t in_entry, const LayoutNode* in_node)
      : Error(cause), entry(in_entry), node(in_node) {}

  std::uint64_t entry;
  /// The innermost object, pointer or collection that was being read; null if none.
  const LayoutNode* node;
};

/// Decodes values and array lengths from the raw entries of one branch. Nodes that were not requested are skipped, by
/// byte count where there is one. Whatever is read must end exactly where its byte count or its entry ends.
class EntryDecoder {
 public:
  /// `counts[i][row]` is the value of the layout's counter `i` in each row to be decoded.
  EntryDecoder(const EntryLayout& layout, std::vector<std::span<const std::uint32_t>> counts);

  /// Makes decode() append the node's numbers or texts to `values`. For a TClonesArray it appends the elements'
  /// `CLASS;VERSION`, and for a non-empty TObjArray the class of the first element.
  void want_values(const LayoutNode& node, ColumnData& values);
  /// Makes decode() append the number of elements of each instance of the node, which must vary, to `counts`.
  void want_counts(const LayoutNode& node, Buffer<std::uint32_t>& counts);

  /// Decodes the entries [begin, end), which must all be in `basket`, as the next rows. Throws LayoutMismatch.
  void decode(const Basket& basket, std::uint64_t begin, std::uint64_t end);

 private:
  struct Sink {
    ColumnData* values = nullptr;
    Buffer<std::uint32_t>* counts = nullptr;
    /// True if this node or a descendant has a sink, or is a counter.
    bool is_needed = false;
  };

  /// Sets `is_needed` throughout the subtree. Returns whether the node or a descendant has a sink.
  bool mark_needed(const LayoutNode& node);

  // Each of these fast paths decodes all the entries and returns true, or adds nothing and returns false.
  bool decode_numbers_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end);
  bool decode_vectors_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end);

  void read_entry();
  /// Reads one member of `objects` objects. There are several only in a collection that is stored memberwise.
  void read_member(const LayoutNode& node, std::uint64_t objects, bool memberwise);
  void read_instances(const LayoutNode& node, std::uint64_t count);
  void read_numbers(const LayoutNode& node, std::uint64_t count);
  void read_varying_numbers(const LayoutNode& node, std::uint64_t index, std::uint64_t count);
  void read_references(const LayoutNode& node, std::uint64_t count);
  void read_text(const LayoutNode& node);
  void read_object(const LayoutNode& node);
  void read_pointer(const LayoutNode& node);
  /// These read the object behind a pointer, and the objects behind a collection's pointers.
  void read_target(const LayoutNode& target);
  void read_targets(const LayoutNode& target, std::uint32_t count);
  /// Reads the collections of one member, which share a frame and the version of their elements.
  void read_framed_collections(const LayoutNode& node, std::uint64_t instances, bool memberwise, const char* frame_end);
  void read_collection(const LayoutNode& node, bool memberwise);
  std::uint32_t read_count(const LayoutNode& node);
  void read_root_collection(const LayoutNode& node);
  void read_clones(const LayoutNode& clone, std::string_view stored_class, std::uint32_t count, bool memberwise);
  void read_class_version(const LayoutNode& object);
  /// Skips a TObject and returns its status bits. `unique_id`, if not null, gets the stored bytes of its fUniqueID.
  std::uint32_t skip_tobject(std::string_view* unique_id = nullptr);
  void skip_pointer();
  std::string_view read_class_tag();
  /// Reads a byte count, and returns where the bytes that it counts end.
  const char* read_byte_count();
  void skip_to(const char* end);
  void require_at(const char* end) const;
  void note_count(const LayoutNode& node, std::uint64_t count);

  const EntryLayout& layout_;
  std::vector<std::span<const std::uint32_t>> counts_;
  std::vector<Sink> sinks_;
  /// Maps a counter slot to the counter's value in each of the objects being read.
  std::map<std::size_t, ColumnData> counters_in_entry_;
  Buffer<char> gathered_;
  std::size_t row_ = 0;

  std::string_view raw_entry_;
  std::uint32_t entry_position_ = 0;
  RootCursor in_{std::string_view()};
  const LayoutNode* innermost_ = nullptr;
};

/// Converts the values of a counter to array lengths. As in ROOT, a negative count becomes zero.
Buffer<std::uint32_t> as_counts(const ColumnData& counter);

}  // namespace skimdex::rootio
