#include "rootio/skim/computed_branches.h"

#include <TBranchElement.h>
#include <TTree.h>

#include "rootio/root_cursor.h"
#include "rootio/skim/entry_conversion.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

constexpr std::uint16_t kVectorVersion = 9;
/// A text of this length or more has this byte, and then its length in four.
constexpr std::uint32_t kLongText = 255;

struct ElementAccess : TBranchElement {
  static void set_class(TBranchElement& branch, const std::string& name) {
    branch.*(&ElementAccess::fClassName) = name.c_str();
    branch.*(&ElementAccess::fCheckSum) = 0;
  }
};

std::string class_of(const ColumnForm& form) {
  // These are in the order of the enum Type.
  constexpr std::array kItems{"bool",         "char",     "unsigned char", "short", "unsigned short", "int",
                              "unsigned int", "Long64_t", "ULong64_t",     "float", "double",         "string"};
  std::string name = kItems.at(static_cast<std::size_t>(form.type));
  for (std::uint32_t level = 0; level < form.depth; ++level)
    name = fmt::format("vector<{}{}>", name, level > 0 ? " " : "");
  return name;
}

bool is_leaf(const ColumnForm& form) { return is_number(form.type) && (form.depth == 0 || !form.counter.empty()); }

void append_swapped(std::string_view numbers, std::size_t width, Buffer<char>& out) {
  char* to = out.extend(numbers.size());
  const auto swap_all = [&]<typename Word>(Word) {
    for (std::size_t at = 0; at < numbers.size(); at += sizeof(Word)) {
      const Word word = load_big_endian<Word>(numbers.data() + at);
      std::memcpy(to + at, &word, sizeof word);
    }
  };
  visit_number(width == 1   ? Type::kUInt8
               : width == 2 ? Type::kUInt16
               : width == 4 ? Type::kUInt32
                            : Type::kUInt64,
               swap_all);
}

/// Writes nested vectors and strings as ROOT streams them.
class ObjectStreamer {
 public:
  ObjectStreamer(const ColumnForm& form, const ColumnSlice& slice)
      : form_(form), lengths_(slice.lengths), values_(slice.bytes) {}

  void append_entry(Buffer<char>& out) {
    if (form_.depth == 0) return append_item(0, out);
    const std::size_t start = out.size();
    out.extend(sizeof(std::uint32_t));
    store_big_endian(kVectorVersion, out.extend(sizeof kVectorVersion));
    append_item(0, out);
    const std::size_t size = out.size() - start - sizeof(std::uint32_t);
    if (size >= kByteCountFlag) fail(ErrorCode::kUnsupported, "an event has over a gigabyte of {}", form_.name);
    store_big_endian<std::uint32_t>(kByteCountFlag | size, &out[start]);
  }

 private:
  void append_item(std::size_t level, Buffer<char>& out) {
    const std::uint32_t length = lengths_[level][0];
    lengths_[level] = lengths_[level].subspan(1);
    const bool is_text = level == form_.depth;
    if (is_text) out.push_back(static_cast<char>(std::min(length, kLongText)));
    if (!is_text || length >= kLongText) store_big_endian(length, out.extend(sizeof length));
    if (level + 1 == lengths_.size())
      return append_swapped(values_.take(length * form_.value_bytes()), form_.value_bytes(), out);
    for (std::uint32_t i = 0; i < length; ++i) append_item(level + 1, out);
  }

  const ColumnForm& form_;
  std::vector<std::span<const std::uint32_t>> lengths_;
  Cursor values_;
};

}  // namespace

TBranch& add_computed_branch(const ColumnForm& form, TTree& tree) {
  take_root_error();
  TBranch* branch = nullptr;
  if (is_leaf(form)) {
    const std::string leaf =
        fmt::format("{}{}/{}", form.name, form.depth > 0 ? '[' + form.counter + ']' : "", leaf_code(form.type));
    branch = tree.Branch(form.name.c_str(), static_cast<void*>(nullptr), leaf.c_str());
  } else {
    // ROOT makes branches only of vectors that it has a dictionary of, and the stored forms differ only in this name.
    branch = tree.Branch(form.name.c_str(), form.depth == 0 ? "string" : "vector<string>", static_cast<void*>(nullptr));
    if (auto* element = dynamic_cast<TBranchElement*>(branch); element != nullptr && form.depth > 0)
      ElementAccess::set_class(*element, class_of(form));
  }
  if (branch == nullptr) fail(ErrorCode::kUnsupported, "cannot make the branch {}: {}", form.name, take_root_error());
  return *branch;
}

cache::RawColumn raw_entries_of(const ColumnForm& form, const ColumnSlice& slice, bool is_counter) {
  cache::RawColumn column{.entry_count = static_cast<std::uint32_t>(slice.rows)};
  if (!is_leaf(form)) {
    ObjectStreamer streamer(form, slice);
    for (std::size_t row = 0; row < slice.rows; ++row) {
      const std::size_t start = column.bytes.size();
      streamer.append_entry(column.bytes);
      column.sizes.push_back(column.bytes.size() - start);
    }
    return column;
  }
  append_swapped(slice.bytes, form.value_bytes(), column.bytes);
  for (const std::uint32_t length : form.depth > 0 ? slice.lengths[0] : std::span<const std::uint32_t>())
    column.sizes.push_back(length * form.value_bytes());
  if (is_counter) {
    visit_number(form.type, [&]<typename T>(T) {
      column.maxima.push_back(static_cast<std::int32_t>(std::ranges::max(values_in<T>(slice.bytes))));
    });
  }
  return column;
}

}  // namespace skimdex::rootio
