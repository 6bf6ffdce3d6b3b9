#include "rootio/ntuple_columns.h"

#include <TFile.h>

#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "base/nested_columns.h"
#include "rootio/columns.h"
#include "rootio/number_format.h"
#include "rootio/skim/field_form.h"

namespace skimdex::rootio {
namespace {

using FieldId = ROOT::DescriptorId_t;
using Structure = ROOT::ENTupleStructure;

/// Where a column's values and lengths come from.
struct FieldOrigin {
  struct Level {
    /// All projections of a collection refer to the original.
    FieldId collection = ROOT::kInvalidDescriptorId;
    /// The product of the sizes of the fixed arrays that lie between it and the level above.
    std::uint32_t multiplier = 1;
  };

  FieldId values = ROOT::kInvalidDescriptorId;
  /// Whether `values` is a collection, and the column has its lengths.
  bool has_row_lengths = false;
  /// The collections around the values, outermost first.
  std::vector<Level> levels;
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
      origin.levels.push_back({original, std::exchange(origin.multiplier, 1)});
      add_wrapped();
    } else if (field.GetStructure() == Structure::kRecord) {
      const char* what = info.is_array ? "a collection of objects" : "an object";
      if (is_listed) list(field, info, origin, fmt::format("{}, of which only members can be read", what));
      add_members(field, info, origin);
    } else if (field.GetStructure() == Structure::kPlain && wraps_one) {
      // The field is a fixed array, an enum or an atomic.
      if (const auto size = static_cast<std::uint32_t>(field.GetNRepetitions()); size > 0) {
        if (std::exchange(info.is_array, true)) info.inner_sizes.push_back(size);
        origin.multiplier *= size;
      }
      add_wrapped();
    } else {
      info.type = field.GetStructure() == Structure::kPlain ? type_of(type_name) : Type::kOpaque;
      origin.values = field.GetId();
      if (without_nesting(origin.row_lengths) == info.name) {
        if (info.type == Type::kOpaque) return;
        info.name = flat_values_name(info.name);
      }
      list(field, info, origin,
           info.type == Type::kOpaque ? "of a type that cuts cannot read (" + type_name + ")" : "");
    }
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
    if (info.is_array) {
      const std::string group = !origin.row_lengths.empty() || origin.levels.empty()
                                    ? origin.row_lengths
                                    : descriptor_.GetQualifiedFieldName(origin.levels[0].collection);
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

/// Consecutive entries, or consecutive elements of a field, in one cluster.
struct ClusterRange {
  ROOT::DescriptorId_t cluster = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// The lengths of a collection in the entries being read, and where its elements lie.
struct Elements {
  Buffer<std::uint32_t> lengths;
  std::vector<ClusterRange> runs;
};

class NtupleColumns final : public ColumnSource {
 public:
  NtupleColumns(SourceFile& file, std::unique_ptr<ROOT::RNTupleReader> reader)
      : file_(file), reader_(std::move(reader)), descriptor_(reader_->GetDescriptor()), schema_(descriptor_) {
    for (const auto& cluster : descriptor_.GetClusterIterable()) {
      if (cluster.GetNEntries() == 0) continue;
      clusters_.push_back({cluster.GetId(), cluster.GetFirstEntryIndex(), cluster.GetNEntries()});
    }
    std::ranges::sort(clusters_, {}, &ClusterRange::first);
  }

  [[nodiscard]] std::uint64_t entries() const override { return descriptor_.GetNEntries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return schema_.columns; }

  [[nodiscard]] std::uint64_t bytes_read() const override { return page_bytes_read(*reader_); }

  [[nodiscard]] double bytes_per_entry(std::size_t column) const override {
    const ColumnInfo& info = schema_.columns[column];
    double bytes = info.is_array ? sizeof(std::uint32_t) : 0;
    if (info.type == Type::kOpaque) return bytes;
    // The offsets of a collection stand in for its lengths here.
    for (const auto& stored : descriptor_.GetColumnIterable(schema_.origins[column].values)) {
      // The first stored column of a string has its offsets, and the second its characters.
      const std::size_t size = is_number(info.type)     ? size_of(info.type)
                               : stored.GetIndex() == 0 ? sizeof(std::string)
                                                        : 1;
      if (stored.GetRepresentationIndex() > 0) continue;
      bytes += static_cast<double>(size * descriptor_.GetNElements(stored.GetPhysicalId())) /
               static_cast<double>(std::max<std::uint64_t>(entries(), 1));
    }
    return bytes;
  }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    const std::vector<ClusterRange> rows = runs_of(entries);
    std::map<FieldId, Elements> collections;
    std::vector<ColumnData> results;
    for (const ColumnRequest& request : requests) {
      const bool with_values = wants_values(request, columns());
      const ColumnInfo& info = schema_.columns[request.column];
      const FieldOrigin& origin = schema_.origins[request.column];
      ColumnData& data = results.emplace_back(info.type, info.is_array);
      try {
        const std::vector<ClusterRange>* runs = &rows;
        const auto elements_in = [&](FieldId collection, std::uint32_t multiplier) -> const Elements& {
          const auto [known, is_new] = collections.try_emplace(collection);
          if (is_new) known->second = elements_of(collection, *runs, multiplier);
          return known->second;
        };
        if (info.is_array) data.lengths = Buffer<std::uint32_t>(count_entries(entries), 1);
        for (const FieldOrigin::Level& level : origin.levels) {
          const Elements& elements = elements_in(level.collection, level.multiplier);
          for (std::uint32_t& length : data.lengths) length *= level.multiplier;
          data.lengths =
              runs == &rows && level.multiplier == 1 ? elements.lengths : flat_lengths(data.lengths, elements.lengths);
          runs = &elements.runs;
        }
        if (origin.multiplier != 1) {
          for (std::uint32_t& length : data.lengths) length *= origin.multiplier;
        }
        if (with_values && origin.has_row_lengths) {
          data.bytes.append(bytes_of(elements_in(origin.values, origin.multiplier).lengths));
        } else if (with_values) {
          read_values(origin, *runs, data);
        }
      } catch (const ROOT::RException& error) {
        fail(ErrorCode::kDamaged, "field {} is damaged: {}", info.name, first_line(error));
      }
    }
    return results;
  }

  static std::string first_line(const ROOT::RException& error) {
    const std::string_view report = error.what();
    return std::string(report.substr(0, report.find('\n')));
  }

 private:
  struct CollectionViews {
    ROOT::RNTupleCollectionView places;
    ROOT::RNTupleView<ROOT::RNTupleCardinality<std::uint32_t>> sizes;
  };

  [[nodiscard]] std::vector<ClusterRange> runs_of(const EntryRanges& entries) const {
    std::vector<ClusterRange> runs;
    auto cluster = clusters_.begin();
    for (const EntryRange& range : entries) {
      for (std::uint64_t next = range.begin; next < range.end; next += runs.back().count) {
        while (cluster != clusters_.end() && next >= cluster->first + cluster->count) ++cluster;
        if (cluster == clusters_.end() || next < cluster->first)
          fail(ErrorCode::kBadRequest, "it has no entry {}", next);
        runs.push_back(
            {cluster->cluster, next - cluster->first, std::min(range.end, cluster->first + cluster->count) - next});
      }
    }
    return runs;
  }

  /// `out` must have room for the values of the range.
  void read_run(ROOT::RFieldBase::RBulkValues& bulk, const ClusterRange& run, void* out) {
    file_.send_heartbeat();
    bulk.AdoptBuffer(out, run.count);
    bulk.ReadBulk(ROOT::RNTupleLocalIndex(run.cluster, run.first), nullptr, run.count);
  }

  Elements elements_of(FieldId collection, const std::vector<ClusterRange>& rows, std::uint32_t multiplier) {
    auto views = collection_views_.find(collection);
    if (views == collection_views_.end()) {
      CollectionViews opened{reader_->GetCollectionView(collection),
                             reader_->GetView<ROOT::RNTupleCardinality<std::uint32_t>>(collection)};
      views = collection_views_.emplace(collection, std::move(opened)).first;
    }
    Elements elements;
    auto bulk = views->second.sizes.CreateBulk();
    for (const ClusterRange& outer : rows) {
      const ClusterRange run{outer.cluster, outer.first * multiplier, outer.count * multiplier};
      const auto first =
          *views->second.places.GetCollectionRange(ROOT::RNTupleLocalIndex(run.cluster, run.first)).begin();
      std::uint32_t* lengths = elements.lengths.extend(run.count);
      read_run(bulk, run, lengths);
      const std::uint64_t count = std::accumulate(lengths, lengths + run.count, std::uint64_t{0});
      if (count > 0) elements.runs.push_back({run.cluster, first.GetIndexInCluster(), count});
    }
    return elements;
  }

  void read_values(const FieldOrigin& origin, const std::vector<ClusterRange>& runs, ColumnData& data) {
    auto view = views_.find(origin.values);
    if (view == views_.end()) {
      // Unless told the type, ROOT would look up the typedef that the field was declared with.
      const std::string& type_name = descriptor_.GetFieldDescriptor(origin.values).GetTypeName();
      view = views_.emplace(origin.values, reader_->GetView(origin.values, nullptr, type_name)).first;
    }
    auto bulk = view->second.CreateBulk();
    for (const ClusterRange& outer : runs) {
      const ClusterRange run{outer.cluster, outer.first * origin.multiplier, outer.count * origin.multiplier};
      if (data.type == Type::kText) {
        data.texts.resize(data.texts.size() + run.count);
        read_run(bulk, run, &data.texts[data.texts.size() - run.count]);
      } else {
        read_run(bulk, run, data.bytes.extend(run.count * size_of(data.type)));
      }
    }
  }

  SourceFile& file_;
  std::unique_ptr<ROOT::RNTupleReader> reader_;
  const ROOT::RNTupleDescriptor& descriptor_;
  NtupleSchema schema_;
  /// The entry range of each cluster, in ascending order.
  std::vector<ClusterRange> clusters_;
  /// Views are kept between reads, since each holds its latest page.
  std::map<FieldId, ROOT::RNTupleView<void>> views_;
  std::map<FieldId, CollectionViews> collection_views_;
};

}  // namespace

std::unique_ptr<ColumnSource> open_ntuple_columns(SourceFile& file, const std::string& path) {
  try {
    take_root_error();
    const std::unique_ptr<ROOT::RNTuple> anchor(file.file().Get<ROOT::RNTuple>(path.c_str()));
    if (!anchor) fail(ErrorCode::kDamaged, "the RNTuple {} is damaged, or older than format 1.0", path);
    return std::make_unique<NtupleColumns>(file, ROOT::RNTupleReader::Open(*anchor, sparse_read_options()));
  } catch (const ROOT::RException& error) {
    fail(ErrorCode::kDamaged, "the RNTuple {} cannot be read: {}", path, NtupleColumns::first_line(error));
  }
}

}  // namespace skimdex::rootio
