#include "rootio/entry_decoder.h"

#include <algorithm>
#include <limits>

namespace skimdex::rootio {
namespace {

constexpr std::uint16_t kMemberwiseFlag = 0x4000;
constexpr std::uint32_t kIsReferenced = 1U << 4;
constexpr std::uint32_t kHasUuid = 1U << 5;
constexpr std::uint32_t kClonesMemberwise = 1U << 12;
/// A greater count of objects that take no bytes is taken for damage.
constexpr std::uint32_t kMaxEmptyObjects = 1U << 24;

/// Returns whether a later member of the same object, or of a derived class, takes its length from this node.
bool provides_counter(const LayoutNode& node) {
  return node.counter_slot || (node.is_base && std::ranges::any_of(node.children, provides_counter));
}

template <typename T>
std::uint32_t as_count(T value) {
  constexpr std::uint32_t kMaxCount = std::numeric_limits<std::int32_t>::max();
  if constexpr (std::is_integral_v<T>) {
    return std::cmp_greater(value, kMaxCount) ? kMaxCount : static_cast<std::uint32_t>(std::max<T>(value, 0));
  } else {
    return value >= 1 ? static_cast<std::uint32_t>(std::min<double>(value, kMaxCount)) : 0;
  }
}

}  // namespace

Buffer<std::uint32_t> as_counts(const ColumnData& counter) {
  Buffer<std::uint32_t> counts(counter.value_count());
  visit_number(counter.type, [&]<typename T>(T) {
    std::ranges::transform(counter.values<T>(), counts.begin(), [](T value) { return as_count(value); });
  });
  return counts;
}

EntryDecoder::EntryDecoder(const EntryLayout& layout, std::vector<std::span<const std::uint32_t>> counts)
    : layout_(layout), counts_(std::move(counts)), sinks_(layout.node_count) {}

void EntryDecoder::want_values(const LayoutNode& node, ColumnData& values) { sinks_[node.id].values = &values; }
void EntryDecoder::want_counts(const LayoutNode& node, Buffer<std::uint32_t>& counts) {
  sinks_[node.id].counts = &counts;
}

bool EntryDecoder::mark_needed(const LayoutNode& node) {
  Sink& sink = sinks_[node.id];
  bool has_sink = sink.values != nullptr || sink.counts != nullptr;
  for (const LayoutNode& inner : node.children) has_sink = mark_needed(inner) || has_sink;
  sink.is_needed = has_sink || provides_counter(node);
  return has_sink;
}

void EntryDecoder::decode(const Basket& basket, std::uint64_t begin, std::uint64_t end) {
  if (row_ == 0) mark_needed(layout_.top);
  if (decode_numbers_in_bulk(basket, begin, end) || decode_vectors_in_bulk(basket, begin, end)) {
    row_ += end - begin;
    return;
  }
  for (std::uint64_t entry = begin; entry < end; ++entry, ++row_) {
    raw_entry_ = basket.raw_entries(entry, entry + 1);
    entry_position_ = basket.original_position(entry);
    try {
      read_entry();
    } catch (const Error& error) {
      throw LayoutMismatch(error, entry, innermost_);
    }
  }
}

bool EntryDecoder::decode_numbers_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end) {
  const LayoutNode& top = layout_.top;
  const Sink& sink = sinks_[top.id];
  const std::string_view stored = basket.raw_entries(begin, end);
  const std::size_t rows = end - begin;
  if (top.kind == NodeKind::kSplitCount && sink.counts != nullptr && stored.size() == 4 * rows) {
    std::uint32_t* counts = sink.counts->extend(rows);
    for (std::size_t i = 0; i < rows; ++i) counts[i] = load_big_endian<std::uint32_t>(&stored[4 * i]);
    return true;
  }
  const bool is_counted = layout_.is_split_member || top.extent == LayoutNode::Extent::kCounterInBranch;
  if (top.kind != NodeKind::kNumber || top.is_reference || sink.values == nullptr || sink.counts != nullptr ||
      (top.extent != LayoutNode::Extent::kOnce && top.extent != LayoutNode::Extent::kCounterInBranch)) {
    return false;
  }
  const std::uint64_t unit = top.number.stored_size * top.fixed_count();
  std::uint64_t difference = 0;
  if (!is_counted && basket.offsets.empty()) {
    difference = basket.entry_size ^ unit;
  } else if (is_counted && !basket.offsets.empty()) {
    const std::uint32_t* offsets = &basket.offsets[begin - basket.first_entry];
    const std::uint32_t* counts = &counts_[0][row_];
    for (std::size_t i = 0; i < rows; ++i) difference |= (offsets[i + 1] - offsets[i]) ^ (counts[i] * unit);
  } else {
    for (std::size_t i = 0; i < rows; ++i) {
      difference |=
          basket.raw_entries(begin + i, begin + i + 1).size() ^ ((is_counted ? counts_[0][row_ + i] : 1) * unit);
    }
  }
  if (difference == 0) top.number.decode(stored, sink.values->bytes);
  return difference == 0;
}

bool EntryDecoder::decode_vectors_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end) {
  const LayoutNode& top = layout_.top;
  if (top.kind != NodeKind::kCollection || layout_.is_split_member || basket.offsets.empty()) return false;
  const LayoutNode& element = top.children[0];
  Buffer<std::uint32_t>* counts = sinks_[top.id].counts;
  if (element.kind != NodeKind::kNumber || element.varies() || element.is_reference || counts == nullptr) return false;

  // Most vectors are short, and copying a fixed number of bytes is several times faster than a call of memcpy.
  constexpr std::size_t kShortBytes = 32;
  ColumnData* values = sinks_[element.id].values;
  const std::size_t rows = end - begin;
  const std::uint32_t* offsets = &basket.offsets[begin - basket.first_entry];
  const std::uint64_t width = element.number.stored_size;
  const std::string_view bytes = basket.bytes;
  gathered_.resize(offsets[rows] - offsets[0] + kShortBytes);
  char* out = gathered_.data();
  std::uint32_t* lengths = counts->extend(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    const char* start = bytes.data() + offsets[i];
    const std::uint32_t size = offsets[i + 1] - offsets[i];
    const std::size_t payload = size - kVectorHeaderBytes;
    if (size < kVectorHeaderBytes || load_big_endian<std::uint32_t>(start) != ((size - 4) | kByteCountFlag) ||
        load_big_endian<std::uint32_t>(start + 6) * width != payload) {
      counts->resize(counts->size() - rows);
      return false;
    }
    lengths[i] = load_big_endian<std::uint32_t>(start + 6);
    if (values == nullptr) continue;
    if (payload <= kShortBytes && offsets[i] + kVectorHeaderBytes + kShortBytes <= bytes.size()) {
      std::memcpy(out, start + kVectorHeaderBytes, kShortBytes);
    } else {
      std::memcpy(out, start + kVectorHeaderBytes, payload);
    }
    out += payload;
  }
  if (values != nullptr) element.number.decode({gathered_.data(), out}, values->bytes);
  return true;
}

void EntryDecoder::read_entry() {
  in_ = RootCursor(raw_entry_);
  innermost_ = nullptr;
  if (layout_.starts_with_class_name) {
    require_intact(in_.text() == layout_.top.type_name, "it holds an object of another class");
    in_.take(1);
  }
  const std::uint64_t objects = layout_.is_split_member ? counts_[0][row_] : 1;
  if (objects > 0 || !in_.at_end()) read_member(layout_.top, objects, layout_.is_split_member);
  require_intact(in_.at_end(), "bytes are left over");
}

void EntryDecoder::read_member(const LayoutNode& node, std::uint64_t objects, bool memberwise) {
  // In memberwise storage, a base class other than TNamed has no header, and its members are stored inline.
  if (memberwise && node.is_base && node.kind == NodeKind::kObject && node.type_name != "TNamed") {
    for (const LayoutNode& inner : node.children) read_member(inner, objects, true);
    return;
  }
  const bool sizes_are_inner = node.kind == NodeKind::kNumber && node.varies();
  const std::uint64_t count = objects * (sizes_are_inner ? 1 : node.fixed_count());
  if (!node.is_framed) {
    read_instances(node, count);
    return;
  }
  const char* end = read_byte_count();
  if (!sinks_[node.id].is_needed) {
    skip_to(end);
    return;
  }
  const LayoutNode* outer = std::exchange(innermost_, &node);
  const bool elements_memberwise = (in_.number<std::uint16_t>() & kMemberwiseFlag) != 0;
  if (node.kind == NodeKind::kCollection) {
    read_framed_collections(node, count, elements_memberwise, end);
  } else {
    read_instances(node, count);
  }
  require_at(end);
  innermost_ = outer;
}

void EntryDecoder::read_instances(const LayoutNode& node, std::uint64_t count) {
  if (node.kind == NodeKind::kNumber && !node.varies()) {
    node.is_reference ? read_references(node, count) : read_numbers(node, count);
    return;
  }
  require_intact(count <= std::max<std::size_t>(in_.rest().size(), 1), "it counts more elements than it has bytes");
  for (std::uint64_t i = 0; i < count; ++i) {
    switch (node.kind) {
      case NodeKind::kNumber: read_varying_numbers(node, i, count); break;
      case NodeKind::kText: read_text(node); break;
      case NodeKind::kObject: read_object(node); break;
      case NodeKind::kPointer: read_pointer(node); break;
      case NodeKind::kCollection: read_collection(node, false); break;
      case NodeKind::kRootCollection: read_root_collection(node); break;
      case NodeKind::kSplitCount: note_count(node, in_.number<std::uint32_t>()); break;
      case NodeKind::kTObject: skip_tobject(); break;
      case NodeKind::kUnknown: skip_to(read_byte_count()); break;
    }
  }
}

void EntryDecoder::read_numbers(const LayoutNode& node, std::uint64_t count) {
  ColumnData* values = sinks_[node.id].values;
  require_intact(count <= in_.rest().size(), "it counts more values than it has bytes");
  if (node.is_status_bits) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::string_view bits = in_.take(4);
      if (values != nullptr) node.number.decode(bits, values->bytes);
      if ((RootCursor(bits).number<std::uint32_t>() & kIsReferenced) != 0) in_.take(2);
    }
    return;
  }
  const std::string_view stored = in_.take(count * node.number.stored_size);
  if (values != nullptr) node.number.decode(stored, values->bytes);
  if (node.counter_slot) {
    ColumnData& counter = counters_in_entry_[*node.counter_slot];
    counter.type = node.number.type;
    counter.bytes.clear();
    node.number.decode(stored, counter.bytes);
  }
}

void EntryDecoder::read_varying_numbers(const LayoutNode& node, std::uint64_t index, std::uint64_t count) {
  std::uint64_t length = 0;
  if (node.has_presence_byte && in_.number<std::uint8_t>() == 0) {
    length = 0;
  } else if (node.extent == LayoutNode::Extent::kCounterInEntry) {
    const ColumnData& counter = counters_in_entry_[node.counter];
    require_intact(counter.value_count() == count, "an array's counter cannot be read");
    length = visit_number(counter.type, [&]<typename T>(T) { return as_count(counter.values<T>()[index]); });
  } else if (node.extent == LayoutNode::Extent::kCounterInBranch) {
    length = counts_[node.counter][row_];
  } else if (node.extent == LayoutNode::Extent::kPrefixed) {
    length = in_.number<std::uint32_t>();
  } else {
    length = in_.rest().size() / (node.number.stored_size * node.fixed_count());
  }
  note_count(node, length);
  read_numbers(node, length * node.fixed_count());
}

void EntryDecoder::read_references(const LayoutNode& node, std::uint64_t count) {
  for (std::uint64_t i = 0; i < count; ++i) {
    std::string_view id;
    // What follows names the process that numbered the object.
    (skip_tobject(&id) & kHasUuid) != 0 ? in_.text() : in_.take(2);
    if (ColumnData* values = sinks_[node.id].values) node.number.decode(id, values->bytes);
  }
}

void EntryDecoder::read_text(const LayoutNode& node) {
  const bool is_omitted = node.may_be_omitted && in_.at_end();
  const std::string_view text = is_omitted             ? std::string_view()
                                : node.has_wide_length ? in_.take(in_.number<std::uint32_t>())
                                                       : in_.text();
  if (ColumnData* values = sinks_[node.id].values) values->texts.emplace_back(text);
}

void EntryDecoder::read_object(const LayoutNode& node) {
  if (!node.has_header) {
    for (const LayoutNode& inner : node.children) read_member(inner, 1, false);
    return;
  }
  const char* end = read_byte_count();
  if (!sinks_[node.id].is_needed) {
    skip_to(end);
    return;
  }
  const LayoutNode* outer = std::exchange(innermost_, &node);
  read_class_version(node);
  for (const LayoutNode& inner : node.children) read_member(inner, 1, false);
  require_at(end);
  innermost_ = outer;
}

void EntryDecoder::read_class_version(const LayoutNode& object) {
  const int version = in_.number<std::int16_t>();
  // A class with no version of its own writes zero and its checksum. One whose version is zero may write just that.
  const bool has_checksum =
      version == 0 && (object.class_version != 0 ||
                       (in_.rest().size() >= 4 && RootCursor(in_).number<std::uint32_t>() == object.class_checksum));
  const bool matches =
      has_checksum ? in_.number<std::uint32_t>() == object.class_checksum : version == object.class_version;
  if (object.class_version && !matches) {
    fail(ErrorCode::kUnsupported, "it holds another version of class {} than the first entries", object.type_name);
  }
}

void EntryDecoder::read_pointer(const LayoutNode& node) {
  const auto first_word = RootCursor(in_).number<std::uint32_t>();
  const bool is_wanted = !node.children.empty() && sinks_[node.children[0].id].is_needed;
  const LayoutNode* outer = std::exchange(innermost_, &node);
  note_count(node, first_word != 0 ? 1 : 0);
  if ((first_word & kByteCountFlag) == 0) {
    // The pointer is null, or refers to an object that appeared earlier in this entry.
    in_.take(4);
    if (first_word != 0 && is_wanted) fail(ErrorCode::kUnsupported, "two pointers share one object");
  } else if (is_wanted) {
    read_target(node.children[0]);
  } else {
    skip_to(read_byte_count());
  }
  innermost_ = outer;
}

void EntryDecoder::read_target(const LayoutNode& target) {
  const char* end = read_byte_count();
  if (const std::string_view found = read_class_tag(); found != target.type_name) {
    fail(ErrorCode::kUnsupported, "a pointer to {} holds an object of class {}", target.type_name, found);
  }
  read_object(target);
  require_at(end);
}

std::string_view EntryDecoder::read_class_tag() {
  const auto read_name = [](RootCursor& in) {
    const std::string_view name = in.take(in.rest().find('\0'));
    in.take(1);
    return name;
  };
  const auto tag = in_.number<std::uint32_t>();
  if (tag == kNewClassTag) return read_name(in_);
  RootCursor first_use(raw_entry_);
  first_use.take((tag ^ kClassTagFlag) - kPositionBias - entry_position_);
  require_intact(first_use.number<std::uint32_t>() == kNewClassTag, "a class tag leads nowhere");
  return read_name(first_use);
}

void EntryDecoder::read_framed_collections(const LayoutNode& node, std::uint64_t instances, bool memberwise,
                                           const char* frame_end) {
  if (instances == 0) return skip_to(frame_end);
  const LayoutNode& element = node.children[0];
  const bool can_skip = instances == 1 && !sinks_[element.id].is_needed;
  require_intact(can_skip || !memberwise || (element.kind == NodeKind::kObject && !node.holds_pointers),
                 "plain elements are marked as having members");
  if (memberwise) can_skip ? read_class_version(LayoutNode{}) : read_class_version(element);
  if (can_skip) {
    read_count(node);
    return skip_to(frame_end);
  }
  for (std::uint64_t i = 0; i < instances; ++i) read_collection(node, memberwise);
}

std::uint32_t EntryDecoder::read_count(const LayoutNode& node) {
  const auto count = in_.number<std::uint32_t>();
  require_intact(count <= in_.rest().size() || (node.may_hold_empty_objects && count <= kMaxEmptyObjects),
                 "it counts more elements than it has bytes");
  note_count(node, count);
  return count;
}

void EntryDecoder::read_collection(const LayoutNode& node, bool memberwise) {
  const LayoutNode& element = node.children[0];
  const std::uint32_t count = read_count(node);
  if (memberwise) {
    if (count == 0) return;
    for (const LayoutNode& inner : element.children) read_member(inner, count, true);
  } else if (node.holds_pointers && sinks_[element.id].is_needed) {
    read_targets(element, count);
  } else if (node.holds_pointers) {
    for (std::uint32_t i = 0; i < count; ++i) skip_pointer();
  } else if (node.is_map) {
    require_intact(element.kind == NodeKind::kObject, "a map holds a type that the file does not describe");
    for (std::uint32_t i = 0; i < count; ++i) {
      for (const LayoutNode& inner : element.children) read_instances(inner, 1);
    }
  } else {
    read_instances(element, count);
  }
}

void EntryDecoder::read_root_collection(const LayoutNode& node) {
  const char* end = read_byte_count();
  if (!sinks_[node.id].is_needed) {
    skip_to(end);
    return;
  }
  const LayoutNode* outer = std::exchange(innermost_, &node);
  const int oldest_version = node.type_name == "TRefArray" ? 1 : node.type_name == "TObjArray" ? 3 : 4;
  require_intact(in_.number<std::int16_t>() >= oldest_version, "a collection is of an early version");
  const std::uint32_t bits = skip_tobject();
  in_.text();  // its name
  const std::string_view clone_class = node.type_name == "TClonesArray" ? in_.text() : "";
  const std::uint32_t count = read_count(node);
  const bool holds_pointers = node.type_name == "TObjArray";
  if (!node.children.empty() && sinks_[node.children[0].id].is_needed) {
    in_.take(4);  // the first index
    if (holds_pointers) {
      read_targets(node.children[0], count);
    } else if (node.type_name == "TRefArray") {
      in_.take(2);  // the process that numbered the objects
      read_numbers(node.children[0], count);
    } else {
      read_clones(node.children[0], clone_class, count, (bits & kClonesMemberwise) != 0);
    }
    require_at(end);
  } else {
    if (ColumnData* classes = sinks_[node.id].values; classes != nullptr && !holds_pointers) {
      classes->texts.emplace_back(clone_class);
    } else if (classes != nullptr && count > 0) {
      in_.take(4);
      const bool is_object = (in_.number<std::uint32_t>() & kByteCountFlag) != 0;
      classes->texts.emplace_back(is_object ? read_class_tag() : "");
    }
    skip_to(end);
  }
  innermost_ = outer;
}

void EntryDecoder::read_targets(const LayoutNode& target, std::uint32_t count) {
  for (std::uint32_t i = 0; i < count; ++i) {
    if ((RootCursor(in_).number<std::uint32_t>() & kByteCountFlag) == 0) {
      fail(ErrorCode::kUnsupported,
           "an array of pointers has a gap, or an object that is stored elsewhere in the entry");
    }
    read_target(target);
  }
}

void EntryDecoder::read_clones(const LayoutNode& clone, std::string_view stored_class, std::uint32_t count,
                               bool memberwise) {
  if (count > 0 && stored_class != fmt::format("{};{}", clone.type_name, clone.class_version.value_or(0))) {
    fail(ErrorCode::kUnsupported, "a TClonesArray of {} holds {}", clone.type_name, stored_class);
  }
  if (memberwise) {
    for (const LayoutNode& inner : clone.children) read_member(inner, count, true);
    return;
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    if (in_.number<std::uint8_t>() == 0) fail(ErrorCode::kUnsupported, "a TClonesArray has a gap");
    read_object(clone);
  }
}

void EntryDecoder::skip_pointer() {
  // Without a byte count it is null, or refers to an object that appeared earlier in this entry.
  const bool has_object = (RootCursor(in_).number<std::uint32_t>() & kByteCountFlag) != 0;
  has_object ? skip_to(read_byte_count()) : void(in_.take(4));
}

std::uint32_t EntryDecoder::skip_tobject(std::string_view* unique_id) {
  // A byte count may precede the version.
  if ((in_.number<std::uint16_t>() & (kByteCountFlag >> 16)) != 0) in_.take(4);
  const std::string_view id = in_.take(4);
  if (unique_id != nullptr) *unique_id = id;
  const auto bits = in_.number<std::uint32_t>();
  if ((bits & kIsReferenced) != 0) in_.take(2);
  return bits;
}

const char* EntryDecoder::read_byte_count() {
  const std::uint32_t count = in_.number<std::uint32_t>() ^ kByteCountFlag;
  require_intact(count < kByteCountFlag && count <= in_.rest().size(), "a byte count is missing or too large");
  return in_.rest().data() + count;
}

void EntryDecoder::skip_to(const char* end) { in_.take(end - in_.rest().data()); }

void EntryDecoder::require_at(const char* end) const {
  require_intact(in_.rest().data() == end, "an object does not end where its byte count says");
}

void EntryDecoder::note_count(const LayoutNode& node, std::uint64_t count) {
  if (Buffer<std::uint32_t>* counts = sinks_[node.id].counts) counts->push_back(static_cast<std::uint32_t>(count));
}

}  // namespace skimdex::rootio
