#include "rootio/event_columns.h"

#include <set>

#include "base/text.h"
#include "rootio/columns.h"
#include "rootio/plugin_columns.h"
#include "rootio/tree_info.h"
#include "sources/sources.h"
#include "tag_index/source_batch.h"

namespace skimdex {
namespace {

/// Runs `work()`, and says which friend its error is about.
template <typename Work>
auto in_friend(const std::string& name, const SourceRef& source, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.code(), "its friend {} in {}: {}", name, source.address, error.what());
  }
}

Expr leaf_of(const ColumnInfo& column) { return {.op = Op::kColumn, .kind = Kind::kInteger, .text = column.name}; }

}  // namespace

EventColumns::EventColumns(SourceFile& file, const std::string& tree, const std::vector<Friend>& friends)
    : file_(file) {
  parts_.push_back({.columns = open_columns(file, tree)});
  for (const Friend& other : friends) {
    naming_friend(other, [&] {
      // One in the same file is opened anew too, so that cached baskets stand in only for the events' own tree.
      Part part{other.name, std::make_unique<SourceFile>(other.source, [&file] { file.beat(); })};
      part.columns = open_columns(*part.file, other.tree.path);
      add(std::move(part));
    });
  }
}

void EventColumns::add(Part part) {
  if (parts_.size() == 1) columns_ = parts_[0].columns->columns();
  part.first_column = columns_.size();
  std::set<std::string> names;
  for (const ColumnInfo& column : columns_) names.insert(column.name);
  for (ColumnInfo column : part.columns->columns()) {
    for (std::string* name : {&column.name, &column.alias, &column.length_group}) {
      if (!name->empty() && !part.name.empty()) name->insert(0, part.name + ".");
    }
    if (!names.insert(column.name).second) fail(ErrorCode::kBadRequest, "there is a column {} already", column.name);
    columns_.push_back(std::move(column));
  }
  parts_.push_back(std::move(part));
}

std::vector<std::string> EventColumns::add_plugins(const std::vector<Plugin>& plugins,
                                                   std::span<const std::string> trusted) {
  std::vector<std::string> why_not;
  for (const Plugin& plugin : plugins) {
    Part part{.columns = open_plugin_columns(plugin, trusted, *this, [this] { file_.beat(); }, why_not)};
    if (part.columns) add(std::move(part));
  }
  return why_not;
}

void EventColumns::require_same_ids(const std::vector<std::string>& ids) {
  const auto integer_named = [&](const std::string& name) {
    const auto found = std::ranges::find(columns(), name, &ColumnInfo::name);
    return found != columns().end() && is_integer(found->type) && !found->is_array ? &*found : nullptr;
  };
  for (const Part& part : parts_) {
    for (const std::string& id : part.file ? ids : std::vector<std::string>()) {
      const ColumnInfo* own = integer_named(id);
      const ColumnInfo* copy = integer_named(part.name + "." + id);
      if (own == nullptr || copy == nullptr) continue;
      Expr differ = make_node(Op::kCompare, Kind::kBool, list_of(leaf_of(*own), leaf_of(*copy)));
      differ.links = {Op::kNotEqual};
      for_each_batch(*this, "", differ, {{0, entries()}}, [&](const SourceBatch& batch) {
        const Flags flags = batch.evaluator().passing(differ);
        const auto* first = std::ranges::find(flags, 1);
        if (first == flags.end()) return;
        fail(ErrorCode::kBadRequest, "its friend {} in {} holds other events: {} differs in entry {}", part.name,
             part.file->source().address, id, batch.entries[first - flags.begin()]);
      });
    }
  }
}

const EventColumns::Part& EventColumns::part_of(std::size_t column) const {
  return *std::prev(std::ranges::upper_bound(parts_, column, {}, &Part::first_column));
}

double EventColumns::bytes_per_entry(std::size_t column) const {
  const Part& part = part_of(column);
  return part.columns->bytes_per_entry(column - part.first_column);
}

std::uint64_t EventColumns::bytes_read() const {
  std::uint64_t bytes = 0;
  for (const Part& part : parts_) bytes += part.columns->bytes_read();
  return bytes;
}

std::vector<ColumnData> EventColumns::read(std::span<const ColumnRequest> requests, const EntryRanges& entries) {
  std::vector<ColumnData> results(requests.size());
  for (const Part& part : parts_) {
    std::vector<ColumnRequest> own;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (&part_of(requests[i].column) != &part) continue;
      own.push_back({requests[i].column - part.first_column, requests[i].lengths_only});
      places.push_back(i);
    }
    if (own.empty()) continue;
    const auto read_own = [&] { return part.columns->read(own, entries); };
    std::vector<ColumnData> columns = part.file ? in_friend(part.name, part.file->source(), read_own) : read_own();
    if (part.file) require_unchanged(part.file->source());
    for (std::size_t i = 0; i < places.size(); ++i) results[places[i]] = std::move(columns[i]);
  }
  return results;
}

void naming_friend(const Friend& other, const std::function<void()>& work) {
  in_friend(other.name, other.source, work);
}

void describe_friend(Friend& other, SourceFile& file, std::uint64_t entries) {
  if (std::ranges::count(file.tree_paths(), other.tree.path) == 0) {
    fail(ErrorCode::kBadRequest, "{}", describe_missing_tree(other.tree.path, file.tree_paths()));
  }
  other.source = file.identified();
  other.tree = describe_tree(file, other.tree.path);
  if (other.tree.entries == entries) return;
  fail(ErrorCode::kBadRequest, "it has {}, and must have {}", counted(other.tree.entries, "event"), entries);
}

}  // namespace skimdex
