#include "rootio/cell_decoder.h"

#include <algorithm>
#include <limits>

namespace skimdex {
namespace {

using PartKind = Part::Kind;

/// A tag is a position in ROOT's buffer plus this, so that none is zero.
constexpr std::uint32_t kTagBias = 2;
constexpr std::uint16_t kByMemberMark = 0x4000;
constexpr std::uint32_t kIsReferenced = 1U << 4;
constexpr std::uint32_t kHasUuid = 1U << 5;
constexpr std::uint32_t kClonesByMember = 1U << 12;
/// A byte count, a version and the number of elements.
constexpr std::uint32_t kVectorHeaderBytes = 10;

void require(bool holds, std::string_view otherwise) {
  if (!holds) [[unlikely]] {
    fail(ErrorCode::kDamaged, "{}", otherwise);
  }
}

/// Whether a later member of the same object, or of an heir, takes its length from this part.
bool passes_on_counter(const Part& part) {
  return part.counter_slot || (part.is_base && std::ranges::any_of(part.parts, passes_on_counter));
}

template <typename T>
std::uint32_t as_count(T value) {
  constexpr std::uint32_t kMost = std::numeric_limits<std::int32_t>::max();
  if constexpr (std::is_integral_v<T>) {
    return std::cmp_greater(value, kMost) ? kMost : static_cast<std::uint32_t>(std::max<T>(value, 0));
  } else {
    return value >= 1 ? static_cast<std::uint32_t>(std::min<double>(value, kMost)) : 0;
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

CellDecoder::CellDecoder(const CellLayout& layout, std::vector<std::span<const std::uint32_t>> counts)
    : layout_(layout), counts_(std::move(counts)), sinks_(layout.part_count) {}

void CellDecoder::want_values(const Part& part, ColumnData& values) { sinks_[part.id].values = &values; }
void CellDecoder::want_counts(const Part& part, Buffer<std::uint32_t>& counts) { sinks_[part.id].counts = &counts; }

bool CellDecoder::mark_needed(const Part& part) {
  Sink& sink = sinks_[part.id];
  bool has_sink = sink.values != nullptr || sink.counts != nullptr;
  for (const Part& inner : part.parts) has_sink = mark_needed(inner) || has_sink;
  sink.is_needed = has_sink || passes_on_counter(part);
  return has_sink;
}

void CellDecoder::decode(const Basket& basket, std::uint64_t begin, std::uint64_t end) {
  if (row_ == 0) mark_needed(layout_.top);
  if (decode_numbers_in_bulk(basket, begin, end) || decode_vectors_in_bulk(basket, begin, end)) {
    row_ += end - begin;
    return;
  }
  for (std::uint64_t entry = begin; entry < end; ++entry, ++row_) {
    cell_ = basket.cells(entry, entry + 1);
    cell_position_ = basket.original_position(entry);
    try {
      read_cell();
    } catch (const Error& error) {
      throw LayoutMismatch(error, entry, innermost_);
    }
  }
}

bool CellDecoder::decode_numbers_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end) {
  const Part& top = layout_.top;
  const Sink& sink = sinks_[top.id];
  const std::string_view cells = basket.cells(begin, end);
  const std::size_t rows = end - begin;
  if (top.kind == PartKind::kSplitCount && sink.counts != nullptr && cells.size() == 4 * rows) {
    std::uint32_t* counts = sink.counts->extend(rows);
    for (std::size_t i = 0; i < rows; ++i) counts[i] = load_big_endian<std::uint32_t>(&cells[4 * i]);
    return true;
  }
  const bool is_counted = layout_.is_split_member || top.extent == Part::Extent::kCounterInBranch;
  if (top.kind != PartKind::kNumber || sink.values == nullptr || sink.counts != nullptr ||
      (top.extent != Part::Extent::kOnce && top.extent != Part::Extent::kCounterInBranch)) {
    return false;
  }
  const std::uint64_t unit = top.number.stored_size * top.fixed_count();
  std::uint64_t difference = 0;
  if (!is_counted && basket.offsets.empty()) {
    difference = basket.cell_size ^ unit;
  } else if (is_counted && !basket.offsets.empty()) {
    const std::uint32_t* offsets = &basket.offsets[begin - basket.first_entry];
    const std::uint32_t* counts = &counts_[0][row_];
    for (std::size_t i = 0; i < rows; ++i) difference |= (offsets[i + 1] - offsets[i]) ^ (counts[i] * unit);
  } else {
    for (std::size_t i = 0; i < rows; ++i) {
      difference |= basket.cells(begin + i, begin + i + 1).size() ^ ((is_counted ? counts_[0][row_ + i] : 1) * unit);
    }
  }
  if (difference == 0) top.number.decode(cells, sink.values->bytes);
  return difference == 0;
}

bool CellDecoder::decode_vectors_in_bulk(const Basket& basket, std::uint64_t begin, std::uint64_t end) {
  const Part& top = layout_.top;
  if (top.kind != PartKind::kCollection || layout_.is_split_member || basket.offsets.empty()) return false;
  const Part& element = top.parts[0];
  Buffer<std::uint32_t>* counts = sinks_[top.id].counts;
  if (element.kind != PartKind::kNumber || element.varies() || counts == nullptr) return false;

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
    const char* cell = bytes.data() + offsets[i];
    const std::uint32_t size = offsets[i + 1] - offsets[i];
    const std::size_t payload = size - kVectorHeaderBytes;
    if (size < kVectorHeaderBytes || load_big_endian<std::uint32_t>(cell) != ((size - 4) | kByteCountMark) ||
        load_big_endian<std::uint32_t>(cell + 6) * width != payload) {
      counts->resize(counts->size() - rows);
      return false;
    }
    lengths[i] = load_big_endian<std::uint32_t>(cell + 6);
    if (values == nullptr) continue;
    if (payload <= kShortBytes && offsets[i] + kVectorHeaderBytes + kShortBytes <= bytes.size()) {
      std::memcpy(out, cell + kVectorHeaderBytes, kShortBytes);
    } else {
      std::memcpy(out, cell + kVectorHeaderBytes, payload);
    }
    out += payload;
  }
  if (values != nullptr) element.number.decode({gathered_.data(), out}, values->bytes);
  return true;
}

void CellDecoder::read_cell() {
  in_ = RootCursor(cell_);
  innermost_ = nullptr;
  if (layout_.starts_with_class_name) {
    require(in_.text() == layout_.top.type_name, "it holds an object of another class");
    in_.take(1);
  }
  const std::uint64_t objects = layout_.is_split_member ? counts_[0][row_] : 1;
  if (objects > 0 || !in_.at_end()) read_member(layout_.top, objects, layout_.is_split_member);
  require(in_.at_end(), "bytes are left over");
}

void CellDecoder::read_member(const Part& part, std::uint64_t objects, bool by_member) {
  // Stored member by member, a base class has no header, and its members join its heir's. TNamed is the exception.
  if (by_member && part.is_base && part.kind == PartKind::kObject && part.type_name != "TNamed") {
    for (const Part& inner : part.parts) read_member(inner, objects, true);
    return;
  }
  const bool sizes_are_inner = part.kind == PartKind::kNumber && part.varies();
  const std::uint64_t count = objects * (sizes_are_inner ? 1 : part.fixed_count());
  if (!part.is_framed) {
    read_instances(part, count);
    return;
  }
  const char* end = read_byte_count();
  if (!sinks_[part.id].is_needed) {
    skip_to(end);
    return;
  }
  const Part* outer = std::exchange(innermost_, &part);
  const bool elements_by_member = (in_.number<std::uint16_t>() & kByMemberMark) != 0;
  if (part.kind == PartKind::kCollection) {
    // A collection that is needed lies in no array, so there is just one.
    read_collection(part, elements_by_member, end);
  } else {
    read_instances(part, count);
  }
  require_at(end);
  innermost_ = outer;
}

void CellDecoder::read_instances(const Part& part, std::uint64_t count) {
  if (part.kind == PartKind::kNumber && !part.varies()) {
    read_numbers(part, count);
    return;
  }
  require(count <= std::max<std::size_t>(in_.rest().size(), 1), "it counts more elements than it has bytes");
  for (std::uint64_t i = 0; i < count; ++i) {
    switch (part.kind) {
      case PartKind::kNumber: read_varying_numbers(part, i, count); break;
      case PartKind::kText: read_text(part); break;
      case PartKind::kObject: read_object(part); break;
      case PartKind::kPointer: read_pointer(part); break;
      case PartKind::kCollection: read_collection(part, false, nullptr); break;
      case PartKind::kRootCollection: read_root_collection(part); break;
      case PartKind::kSplitCount: note_count(part, in_.number<std::uint32_t>()); break;
      case PartKind::kTObject: skip_tobject(); break;
      case PartKind::kTRef: (skip_tobject() & kHasUuid) != 0 ? in_.text() : in_.take(2); break;
      case PartKind::kUnknown: skip_to(read_byte_count()); break;
    }
  }
}

void CellDecoder::read_numbers(const Part& part, std::uint64_t count) {
  ColumnData* values = sinks_[part.id].values;
  require(count <= in_.rest().size(), "it counts more values than it has bytes");
  if (part.is_status_bits) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::string_view bits = in_.take(4);
      if (values != nullptr) part.number.decode(bits, values->bytes);
      if ((RootCursor(bits).number<std::uint32_t>() & kIsReferenced) != 0) in_.take(2);
    }
    return;
  }
  const std::string_view stored = in_.take(count * part.number.stored_size);
  if (values != nullptr) part.number.decode(stored, values->bytes);
  if (part.counter_slot) {
    ColumnData& counter = counters_in_cell_[*part.counter_slot];
    counter.type = part.number.type;
    counter.bytes.clear();
    part.number.decode(stored, counter.bytes);
  }
}

void CellDecoder::read_varying_numbers(const Part& part, std::uint64_t index, std::uint64_t count) {
  std::uint64_t length = 0;
  if (part.has_presence_byte && in_.number<std::uint8_t>() == 0) {
    length = 0;
  } else if (part.extent == Part::Extent::kCounterInCell) {
    const ColumnData& counter = counters_in_cell_[part.counter];
    require(counter.value_count() == count, "an array's counter cannot be read");
    length = visit_number(counter.type, [&]<typename T>(T) { return as_count(counter.values<T>()[index]); });
  } else if (part.extent == Part::Extent::kCounterInBranch) {
    length = counts_[part.counter][row_];
  } else if (part.extent == Part::Extent::kPrefixed) {
    length = in_.number<std::uint32_t>();
  } else {
    length = in_.rest().size() / (part.number.stored_size * part.fixed_count());
  }
  note_count(part, length);
  read_numbers(part, length * part.fixed_count());
}

void CellDecoder::read_text(const Part& part) {
  const bool is_omitted = part.may_be_omitted && in_.at_end();
  const std::string_view text = is_omitted             ? std::string_view()
                                : part.has_wide_length ? in_.take(in_.number<std::uint32_t>())
                                                       : in_.text();
  if (ColumnData* values = sinks_[part.id].values) values->texts.emplace_back(text);
}

void CellDecoder::read_object(const Part& part) {
  if (!part.has_header) {
    for (const Part& inner : part.parts) read_member(inner, 1, false);
    return;
  }
  const char* end = read_byte_count();
  if (!sinks_[part.id].is_needed) {
    skip_to(end);
    return;
  }
  const Part* outer = std::exchange(innermost_, &part);
  read_class_version(part);
  for (const Part& inner : part.parts) read_member(inner, 1, false);
  require_at(end);
  innermost_ = outer;
}

void CellDecoder::read_class_version(const Part& object) {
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

void CellDecoder::read_pointer(const Part& part) {
  const auto first_word = RootCursor(in_).number<std::uint32_t>();
  const bool is_wanted = !part.parts.empty() && sinks_[part.parts[0].id].is_needed;
  const Part* outer = std::exchange(innermost_, &part);
  note_count(part, first_word != 0 ? 1 : 0);
  if ((first_word & kByteCountMark) == 0) {
    // Null, or the tag of an object that the cell holds already.
    in_.take(4);
    if (first_word != 0 && is_wanted) fail(ErrorCode::kUnsupported, "two pointers share one object");
  } else if (is_wanted) {
    read_target(part.parts[0]);
  } else {
    skip_to(read_byte_count());
  }
  innermost_ = outer;
}

void CellDecoder::read_target(const Part& target) {
  const char* end = read_byte_count();
  if (const std::string_view found = read_class_tag(); found != target.type_name) {
    fail(ErrorCode::kUnsupported, "a pointer to {} holds an object of class {}", target.type_name, found);
  }
  read_object(target);
  require_at(end);
}

std::string_view CellDecoder::read_class_tag() {
  const auto read_name = [](RootCursor& in) {
    const std::string_view name = in.take(in.rest().find('\0'));
    in.take(1);
    return name;
  };
  const auto tag = in_.number<std::uint32_t>();
  if (tag == kNewClassTag) return read_name(in_);
  RootCursor first_use(cell_);
  first_use.take((tag ^ kClassTagMark) - kTagBias - cell_position_);
  require(first_use.number<std::uint32_t>() == kNewClassTag, "a class tag leads nowhere");
  return read_name(first_use);
}

void CellDecoder::read_collection(const Part& part, bool by_member, const char* frame_end) {
  const Part& element = part.parts[0];
  const bool can_skip = frame_end != nullptr && !sinks_[element.id].is_needed;
  if (by_member && can_skip) {
    read_class_version(Part{});
  } else if (by_member) {
    require(element.kind == PartKind::kObject, "plain elements are marked as having members");
    read_class_version(element);
  }
  const auto count = in_.number<std::uint32_t>();
  require(count <= in_.rest().size(), "it counts more elements than it has bytes");
  note_count(part, count);
  if (can_skip) {
    skip_to(frame_end);
  } else if (by_member) {
    if (count == 0) return;
    for (const Part& inner : element.parts) read_member(inner, count, true);
  } else if (part.is_map) {
    require(element.kind == PartKind::kObject, "a map holds a type that the file does not describe");
    for (std::uint32_t i = 0; i < count; ++i) {
      for (const Part& inner : element.parts) read_instances(inner, 1);
    }
  } else {
    read_instances(element, count);
  }
}

void CellDecoder::read_root_collection(const Part& part) {
  const char* end = read_byte_count();
  if (!sinks_[part.id].is_needed) {
    skip_to(end);
    return;
  }
  const Part* outer = std::exchange(innermost_, &part);
  const int oldest_version = part.type_name == "TRefArray" ? 1 : part.type_name == "TObjArray" ? 3 : 4;
  require(in_.number<std::int16_t>() >= oldest_version, "a collection is of an early version");
  const std::uint32_t bits = skip_tobject();
  in_.text();  // its name
  const std::string_view clone_class = part.type_name == "TClonesArray" ? in_.text() : "";
  const auto count = in_.number<std::uint32_t>();
  require(count <= in_.rest().size(), "it counts more elements than it has bytes");
  note_count(part, count);
  const bool holds_pointers = part.type_name == "TObjArray";
  if (!part.parts.empty() && sinks_[part.parts[0].id].is_needed) {
    in_.take(4);  // the first index
    holds_pointers ? read_targets(part.parts[0], count)
                   : read_clones(part.parts[0], clone_class, count, (bits & kClonesByMember) != 0);
    require_at(end);
  } else {
    if (ColumnData* classes = sinks_[part.id].values; classes != nullptr && !holds_pointers) {
      classes->texts.emplace_back(clone_class);
    } else if (classes != nullptr && count > 0) {
      in_.take(4);
      const bool is_object = (in_.number<std::uint32_t>() & kByteCountMark) != 0;
      classes->texts.emplace_back(is_object ? read_class_tag() : "");
    }
    skip_to(end);
  }
  innermost_ = outer;
}

void CellDecoder::read_targets(const Part& target, std::uint32_t count) {
  for (std::uint32_t i = 0; i < count; ++i) {
    if ((RootCursor(in_).number<std::uint32_t>() & kByteCountMark) == 0) {
      fail(ErrorCode::kUnsupported, "a TObjArray has a gap, or holds an object twice");
    }
    read_target(target);
  }
}

void CellDecoder::read_clones(const Part& clone, std::string_view stored_class, std::uint32_t count, bool by_member) {
  if (count > 0 && stored_class != fmt::format("{};{}", clone.type_name, clone.class_version.value_or(0))) {
    fail(ErrorCode::kUnsupported, "a TClonesArray of {} holds {}", clone.type_name, stored_class);
  }
  if (by_member) {
    for (const Part& inner : clone.parts) read_member(inner, count, true);
    return;
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    if (in_.number<std::uint8_t>() == 0) fail(ErrorCode::kUnsupported, "a TClonesArray has a gap");
    read_object(clone);
  }
}

/// Returns the status bits.
std::uint32_t CellDecoder::skip_tobject() {
  // The version, which a byte count may precede, and the unique id.
  in_.take((in_.number<std::uint16_t>() & (kByteCountMark >> 16)) != 0 ? 8 : 4);
  const auto bits = in_.number<std::uint32_t>();
  if ((bits & kIsReferenced) != 0) in_.take(2);
  return bits;
}

const char* CellDecoder::read_byte_count() {
  const std::uint32_t count = in_.number<std::uint32_t>() ^ kByteCountMark;
  require(count < kByteCountMark && count <= in_.rest().size(), "a byte count is missing or too large");
  return in_.rest().data() + count;
}

void CellDecoder::skip_to(const char* end) { in_.take(end - in_.rest().data()); }

void CellDecoder::require_at(const char* end) const {
  require(in_.rest().data() == end, "an object does not end where its byte count says");
}

void CellDecoder::note_count(const Part& part, std::uint64_t count) {
  if (Buffer<std::uint32_t>* counts = sinks_[part.id].counts) counts->push_back(static_cast<std::uint32_t>(count));
}

}  // namespace skimdex
