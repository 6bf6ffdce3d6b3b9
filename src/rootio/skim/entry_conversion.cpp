#include "rootio/skim/entry_conversion.h"

#include <limits>
#include <map>

#include "rootio/root_cursor.h"

namespace skimdex::rootio {
namespace {

constexpr std::string_view kEmptyVector{"\x40\0\0\x06\0\x09\0\0\0\0", kVectorHeaderBytes};
constexpr std::string_view kEmptyString{"\0", 1};

Type type_named(std::string_view name) {
  static const std::map<std::string_view, Type> kTypes{{"bool", Type::kBool},
                                                       {"char", Type::kInt8},
                                                       {"unsigned char", Type::kUInt8},
                                                       {"short", Type::kInt16},
                                                       {"unsigned short", Type::kUInt16},
                                                       {"int", Type::kInt32},
                                                       {"unsigned int", Type::kUInt32},
                                                       {"long", Type::kInt64},
                                                       {"Long64_t", Type::kInt64},
                                                       {"long long", Type::kInt64},
                                                       {"unsigned long", Type::kUInt64},
                                                       {"ULong64_t", Type::kUInt64},
                                                       {"unsigned long long", Type::kUInt64},
                                                       {"float", Type::kFloat},
                                                       {"double", Type::kDouble}};
  const auto found = kTypes.find(name);
  return found != kTypes.end() ? found->second : Type::kOpaque;
}

/// A long double holds every value of every number type exactly.
long double load_number(Type type, RootCursor& in) {
  return visit_number(type, [&](auto number) -> long double { return in.number<decltype(number)>(); });
}

void append_widened(std::string_view values, Type from, Type to, const BranchForm& form, Buffer<char>& out) {
  const std::size_t width = size_of(from);
  if (values.size() % width != 0) fail(ErrorCode::kDamaged, "branch {} holds a part of a number", form.dotted_name);
  visit_number(to, [&](auto number) {
    using Number = decltype(number);
    for (RootCursor in(values); !in.at_end();) {
      const long double value = load_number(from, in);
      if (std::is_integral_v<Number> && value > std::numeric_limits<Number>::max()) {
        fail(ErrorCode::kUnsupported, "branch {} holds {}, too much for {}", form.dotted_name, value, name_of(to));
      }
      store_big_endian(static_cast<Number>(value), out.extend(sizeof(Number)));
    }
  });
}

bool is_top_level_container(const BranchForm& form) {
  return form.branch_class == "TBranchElement" && form.class_layout.empty();
}

cache::RawColumn repeated(std::string_view raw_entry, std::uint32_t entries) {
  cache::RawColumn column{.entry_count = entries};
  for (std::uint32_t index = 0; index < entries; ++index) column.bytes.append(raw_entry);
  return column;
}

}  // namespace

Type number_type(const BranchForm& form) {
  if (is_top_level_container(form)) return type_named(item_class(form.held_class));
  const bool is_one_number = form.is_leaf_list() && form.leaves.size() == 1 && is_number(form.leaves[0].type);
  return is_one_number ? form.leaves[0].type : Type::kOpaque;
}

cache::RawColumn widen(const cache::RawColumn& column, const BranchForm& form, Type wider) {
  cache::RawColumn widened{.entry_count = column.entry_count, .maxima = column.maxima};
  Cursor in(bytes_of(column.bytes));
  for (std::size_t index = 0; index < column.entry_count; ++index) {
    Cursor raw_entry(in.take(column.size_of_entry(index)));
    const std::size_t start = widened.bytes.size();
    if (!form.is_leaf_list()) widened.bytes.append(raw_entry.take(kVectorHeaderBytes));
    append_widened(raw_entry.rest(), number_type(form), wider, form, widened.bytes);
    const auto size = static_cast<std::uint32_t>(widened.bytes.size() - start);
    if (!form.is_leaf_list()) store_big_endian<std::uint32_t>(kByteCountFlag | (size - 4), &widened.bytes[start]);
    widened.sizes.push_back(size);
  }
  return widened;
}

Buffer<std::int32_t> read_counts(const cache::RawColumn& column, const BranchForm& form, std::size_t leaf) {
  std::size_t offset = 0;
  for (std::size_t index = 0; index <= leaf; ++index) {
    const LeafForm& before = form.leaves.at(index);
    if (!is_number(before.type) || !before.counter_branch.empty()) {
      fail(ErrorCode::kUnsupported, "branch {} holds a counter that cannot be read by itself", form.dotted_name);
    }
    if (index < leaf) offset += size_of(before.type) * before.length;
  }
  const Type type = form.leaves[leaf].type;
  Buffer<std::int32_t> counts;
  Cursor in(bytes_of(column.bytes));
  for (std::size_t index = 0; index < column.entry_count; ++index) {
    RootCursor raw_entry(in.take(column.size_of_entry(index)));
    raw_entry.take(offset);
    const long double count = load_number(type, raw_entry);
    if (!(count >= 0 && count < kByteCountFlag)) {
      fail(ErrorCode::kUnsupported, "branch {} holds {}, which cannot count an array", form.dotted_name, count);
    }
    counts.push_back(static_cast<std::int32_t>(count));
  }
  return counts;
}

std::optional<cache::RawColumn> blank_entries(const BranchForm& form, std::uint32_t entries,
                                              const CountSource& counts_of) {
  if (is_top_level_container(form)) {
    std::string_view item = form.held_class;
    while (!item_class(item).empty()) item = item_class(item);
    if (item != "string" && !is_number(type_named(item))) return std::nullopt;
    return repeated(form.held_class == "string" ? kEmptyString : kEmptyVector, entries);
  }
  if (form.held_class == "TString" && form.parent.empty()) return repeated(kEmptyString, entries);
  if (!form.is_leaf_list()) return std::nullopt;

  std::vector<std::uint64_t> sizes(entries);
  for (const LeafForm& leaf : form.leaves) {
    // A Double32_t or Float16_t is opaque here, since zero bytes in it stand for the bottom of its range.
    if (leaf.type == Type::kOpaque) return std::nullopt;
    const std::uint64_t step = leaf.type == Type::kText ? kEmptyString.size() : size_of(leaf.type) * leaf.length;
    const bool is_counted = !leaf.counter_branch.empty() && leaf.type != Type::kText;
    const Buffer<std::int32_t> counts = is_counted ? counts_of(leaf) : Buffer<std::int32_t>(entries, 1);
    for (std::size_t index = 0; index < counts.size(); ++index) sizes[index] += step * counts[index];
  }
  cache::RawColumn column{.entry_count = entries};
  for (const std::uint64_t size : sizes) {
    if (size >= kByteCountFlag) return std::nullopt;
    column.sizes.push_back(static_cast<std::uint32_t>(size));
    std::fill_n(column.bytes.extend(size), size, 0);
  }
  return column;
}

}  // namespace skimdex::rootio
