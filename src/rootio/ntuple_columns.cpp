#include "rootio/ntuple_columns.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "base/nested_columns.h"
#include "base/object_columns.h"
#include "rootio/cached_events.h"
#include "rootio/columns.h"
#include "rootio/number_format.h"
#include "rootio/page_reader.h"

namespace skimdex::rootio {
namespace {

using FieldId = ROOT::DescriptorId_t;
using Structure = ROOT::ENTupleStructure;

/// Where a column's values and lengths come from.
struct FieldOrigin {
  FieldId values = ROOT::kInvalidDescriptorId;
  /// Whether `values` is a collection, and the column has its lengths.
  bool has_row_lengths = false;
  /// The collections around the values, outermost first. All projections of a collection refer to the original.
  std::vector<FieldId> levels;
  /// The product of the sizes of the fixed arrays inside the last of them.
  std::uint32_t multiplier = 1;
  /// In an array of arrays, the column with the lengths of the innermost rows. See base/nested_columns.h.
  std::string row_lengths;
};

Type type_of(const std::string& type_name) {
  if (type_name == "std::string") return Type::kText;
  if (type_name == "ROOT::RNTupleCardinality<std::uint32_t>") return Type::kUInt32;
  if (type_name == "ROOT::RNTupleCardinality<std::uint64_t>") return Type::kUInt64;
  const auto number = NumberFormat::of_name(type_name);
  return number ? number->type : Type::kOpaque;
}

/// The columns of an RNTuple, in the order of its fields.
class NtupleSchema {
 public:
  explicit NtupleSchema(const ROOT::RNTupleDescriptor& descriptor) : descriptor_(descriptor) {
    for (const auto& field : descriptor.GetTopLevelFields()) note_projections(field);
    for (const auto& field : descriptor.GetTopLevelFields()) {
      in_anonymous_collection_ = field.GetFieldName().starts_with("_collection");
      add(field, {.name = field.GetFieldName()}, {}, true);
    }
  }

  std::vector<ColumnInfo> columns;
  std::vector<FieldOrigin> origins;

 private:
  void note_projections(const ROOT::RFieldDescriptor& field) {
    if (field.IsProjectedField()) projected_.insert(field.GetProjectionSourceId());
    for (const auto& inner : descriptor_.GetFieldIterable(field)) note_projections(inner);
  }

  /// `info` and `origin` describe the enclosing fields. Unless `is_listed`, a record adds only its members.
  void add(const ROOT::RFieldDescriptor& field, ColumnInfo info, FieldOrigin origin, bool is_listed) {
    const std::string& type_name = field.GetTypeName();
    const bool wraps_one = field.GetLinkIds().size() == 1;
    const auto add_wrapped = [&] {
      add(descriptor_.GetFieldDescriptor(field.GetLinkIds()[0]), info, origin, is_listed);
    };
    if (field.GetStructure() == Structure::kCollection && wraps_one) {
      const FieldId original = field.IsProjectedField() ? field.GetProjectionSourceId() : field.GetId();
      if (std::exchange(info.is_array, true)) {
        const bool is_deeper = without_nesting(origin.row_lengths) == info.name;
        if (!is_deeper && !list(field, info, origin, "an array of arrays")) return;
        if (!info.inner_sizes.empty()) return;
        if (!is_deeper) info.name = columns.back().name;
        FieldOrigin lengths = origin;
        lengths.values = original;
        lengths.has_row_lengths = true;
        origin.row_lengths = row_lengths_name(is_deeper ? origin.row_lengths : info.name);
        list(field, {.name = origin.row_lengths, .type = Type::kUInt32, .is_array = true}, lengths, "");
        is_listed = false;
      }
      origin.levels.push_back(original);
      origin.multiplier = 1;
      add_wrapped();
    } else if (field.GetStructure() == Structure::kRecord) {
      const char* what = info.is_array ? "a collection of objects" : "an object";
      const std::string_view rest = is_empty_record(field) ? kWithNoMembers : ", of which only members can be read";
      if (is_listed) list(field, info, origin, fmt::format("{}{}", what, rest));
      add_members(field, info, origin);
    } else if (field.GetStructure() == Structure::kPlain && wraps_one) {
      // The field is a fixed array, an enum or an atomic.
      repeat(field, info, origin);
      add_wrapped();
    } else {
      info.type = field.GetStructure() == Structure::kPlain ? type_of(type_name) : Type::kOpaque;
      origin.values = field.GetId();
      if (field.GetStructure() == Structure::kPlain && type_name.starts_with("std::bitset<")) {
        info.type = Type::kBool;
        repeat(field, info, origin);
      }
      if (without_nesting(origin.row_lengths) == info.name) {
        if (info.type == Type::kOpaque) return;
        info.name = flat_values_name(info.name);
      }
      list(field, info, origin,
           info.type == Type::kOpaque ? "of a type that cuts cannot read (" + type_name + ")" : "");
    }
  }

  /// Adds the dimension of a field that has a fixed number of elements.
  static void repeat(const ROOT::RFieldDescriptor& field, ColumnInfo& info, FieldOrigin& origin) {
    const auto size = static_cast<std::uint32_t>(field.GetNRepetitions());
    if (size == 0) return;
    if (std::exchange(info.is_array, true)) info.inner_sizes.push_back(size);
    origin.multiplier *= size;
  }

  /// Returns whether a field is a record that has at most base classes, which are empty too.
  [[nodiscard]] bool is_empty_record(const ROOT::RFieldDescriptor& field) const {
    return field.GetStructure() == Structure::kRecord && std::ranges::all_of(field.GetLinkIds(), [&](FieldId id) {
             const ROOT::RFieldDescriptor& inner = descriptor_.GetFieldDescriptor(id);
             return inner.GetFieldName().starts_with(':') && is_empty_record(inner);
           });
  }

  void add_members(const ROOT::RFieldDescriptor& record, const ColumnInfo& outer, const FieldOrigin& origin) {
    const bool is_pair = record.GetTypeName().starts_with("std::pair<");
    for (const auto& member : descriptor_.GetFieldIterable(record)) {
      const std::string& name = member.GetFieldName();
      const bool is_base = name.starts_with(':');
      ColumnInfo info = outer;
      if (!is_base) info.name += "." + (is_pair ? (name == "_0" ? "first" : "second") : name);
      add(member, std::move(info), origin, !is_base);
    }
  }

  /// Adds a column. Returns false if it is left out.
  bool list(const ROOT::RFieldDescriptor& field, ColumnInfo info, const FieldOrigin& origin, std::string reason) {
    // An imported TTree keeps its arrays in anonymous collections, and shows them under their old names.
    const bool is_record = field.GetStructure() == Structure::kRecord;
    if (in_anonymous_collection_ && projected_.contains(is_record ? field.GetParentId() : field.GetId())) return false;
    const std::string path = info.name;
    for (int copy = 2; !taken_names_.insert(info.name).second; ++copy) info.name = fmt::format("{}#{}", path, copy);
    info.opaque_reason = std::move(reason);
    // ATLAS writes a colon for the dot that ends the name of a split branch.
    if (const std::size_t colon = info.name.find(":."); colon != std::string::npos)
      info.alias = std::string(info.name).erase(colon, 1);
    if (info.is_array) {
      const std::string group = !origin.row_lengths.empty() || origin.levels.empty()
                                    ? origin.row_lengths
                                    : descriptor_.GetQualifiedFieldName(origin.levels[0]);
      info.length_group =
          group.empty() || origin.multiplier != 1 ? fmt::format("{}[{}]", group, origin.multiplier) : group;
    }
    columns.push_back(std::move(info));
    origins.push_back(origin);
    return true;
  }

  const ROOT::RNTupleDescriptor& descriptor_;
  std::unordered_set<FieldId> projected_;
  std::unordered_set<std::string> taken_names_;
  bool in_anonymous_collection_ = false;
};

/// Returns the sum of the lengths in each raw entry of a collection's stream.
Buffer<std::uint32_t> items_in_entries(const cache::RawColumn& lengths, std::uint32_t multiplier) {
  Buffer<std::uint32_t> sums(lengths.entry_count);
  const std::uint32_t* next = values_in<std::uint32_t>(bytes_of(lengths.bytes)).data();
  const std::size_t usual = sums.empty() ? 0 : lengths.size_of_entry(0);
  for (std::size_t row = 0; row < sums.size(); ++row) {
    const std::size_t count = (lengths.sizes.empty() ? usual : lengths.sizes[row]) / sizeof *next;
    const std::uint32_t* end = next + count;
    sums[row] = multiplier * std::reduce(std::exchange(next, end), end);
  }
  return sums;
}

class NtupleColumns final : public ColumnSource {
 public:
  NtupleColumns(SourceFile& file, const std::string& path)
      : file_(file), pages_(file, path), schema_(pages_.descriptor()) {}

  [[nodiscard]] std::uint64_t entries() const override { return pages_.descriptor().GetNEntries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return schema_.columns; }
  [[nodiscard]] std::uint64_t bytes_read() const override { return pages_.bytes_read(); }

  [[nodiscard]] double bytes_per_entry(std::size_t column) const override {
    const ColumnInfo& info = schema_.columns[column];
    const double bytes = info.is_array ? sizeof(std::uint32_t) : 0;
    if (info.type == Type::kOpaque) return bytes;
    const std::uint32_t stream = pages_.first_stream_of(schema_.origins[column].values);
    if (info.type != Type::kText) return bytes + pages_.bytes_per_entry(stream);
    return bytes + pages_.bytes_per_entry(stream) * sizeof(std::string) / sizeof(std::uint32_t) +
           pages_.bytes_per_entry(stream + 1);
  }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    std::vector<std::uint32_t> streams;
    for (const ColumnRequest& request : requests) {
      const FieldOrigin& origin = schema_.origins[request.column];
      if (!origin.levels.empty()) streams.push_back(pages_.first_stream_of(origin.levels.back()));
      if (!wants_values(request, columns())) continue;
      streams.push_back(pages_.first_stream_of(origin.values));
      if (columns()[request.column].type == Type::kText) streams.push_back(streams.back() + 1);
    }
    std::ranges::sort(streams);
    streams.erase(std::ranges::unique(streams).begin(), streams.end());
    const std::vector<cache::RawColumn> raw = read_streams(streams, entries);
    const auto stream_of = [&](FieldId field) {
      return &*std::ranges::lower_bound(raw, pages_.first_stream_of(field), {}, &cache::RawColumn::branch);
    };
    std::vector<ColumnData> results;
    for (const ColumnRequest& request : requests) {
      const ColumnInfo& info = columns()[request.column];
      const FieldOrigin& origin = schema_.origins[request.column];
      ColumnData& data = results.emplace_back(info.type, info.is_array);
      if (info.is_array) {
        data.lengths = origin.levels.empty() ? Buffer<std::uint32_t>(count_entries(entries), origin.multiplier)
                                             : items_in_entries(*stream_of(origin.levels.back()), origin.multiplier);
      }
      if (wants_values(request, columns())) take_values(stream_of(origin.values), data);
    }
    return results;
  }

 private:
  /// Reads from the file only what the task's cached events lack.
  std::vector<cache::RawColumn> read_streams(const std::vector<std::uint32_t>& streams, const EntryRanges& entries) {
    CachedEvents* cached = file_.cached_events();
    if (cached == nullptr) return pages_.read(streams, entries, true);
    return cached->columns(streams, entries, [&](const EntryRanges& rest) { return pages_.read(streams, rest, true); });
  }

  /// For a text, the stream after `first` has the characters.
  void take_values(const cache::RawColumn* first, ColumnData& data) const {
    if (data.type == Type::kText) {
      Cursor characters(bytes_of(first[1].bytes));
      for (const std::uint32_t size : values_in<std::uint32_t>(bytes_of(first->bytes)))
        data.texts.emplace_back(characters.take(size));
    } else if (data.type == Type::kUInt64 && pages_.streams()[first->branch].role == NtupleStream::Role::kLengths) {
      const std::span lengths = values_in<std::uint32_t>(bytes_of(first->bytes));
      std::ranges::copy(lengths, data.extend<std::uint64_t>(lengths.size()));
    } else {
      data.bytes = first->bytes;
    }
  }

  SourceFile& file_;
  PageReader pages_;
  NtupleSchema schema_;
};

}  // namespace

std::unique_ptr<ColumnSource> open_ntuple_columns(SourceFile& file, const std::string& path) {
  return std::make_unique<NtupleColumns>(file, path);
}

}  // namespace skimdex::rootio
