#include "rootio/event_columns.h"

#include <set>

#include "base/text.h"
#include "rootio/columns.h"
#include "rootio/plugin_columns.h"
#include "rootio/tree_info.h"
#include "rootio/xaod/xaod_columns.h"
#include "sources/sources.h"
#include "tag_index/source_batch.h"

namespace skimdex::rootio {
namespace {

/// Runs `work()`, and adds the friend's name and file to any Error that it throws.
template <typename Work>
auto add_friend_to_errors(const std::string& name, const SourceRef& source, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.code(), "its friend {} in {}: {}", name, source.address, error.what());
  }
}

expr::Expr leaf_of(const ColumnInfo& column) {
  return {.op = expr::Op::kColumn, .kind = expr::Kind::kInteger, .text = column.name};
}

}  // namespace

EventColumns::EventColumns(SourceFile& file, const std::string& tree, const std::vector<tag_index::Friend>& friends)
    : file_(file) {
  groups_.push_back({.columns = open_columns(file, tree)});
  for (const tag_index::Friend& other : friends) {
    with_friend_context(other, [&] {
      // A friend in the same file is opened again too, so that cached baskets apply only to the event tree.
      ColumnGroup group{other.name, std::make_unique<SourceFile>(other.source, [&file] { file.send_heartbeat(); })};
      group.columns = open_columns(*group.file, other.tree.path);
      add(std::move(group));
    });
  }
}

void EventColumns::add(ColumnGroup group) {
  if (groups_.size() == 1) columns_ = groups_[0].columns->columns();
  group.first_column = columns_.size();
  std::set<std::string> names;
  for (const ColumnInfo& column : columns_) names.insert(column.name);
  for (ColumnInfo column : group.columns->columns()) {
    for (std::string* name : {&column.name, &column.alias, &column.length_group}) {
      if (!name->empty() && !group.name.empty()) name->insert(0, group.name + ".");
    }
    // A friend's alias would name the columns of the events, and not its own.
    column.formula.clear();
    if (!names.insert(column.name).second) fail(ErrorCode::kBadRequest, "there is a column {} already", column.name);
    columns_.push_back(std::move(column));
  }
  groups_.push_back(std::move(group));
}

void EventColumns::add_from_metadata() {
  if (std::unique_ptr<ColumnSource> columns = open_xaod_columns(file_, *groups_[0].columns))
    add({.columns = std::move(columns)});
}

std::vector<std::string> EventColumns::add_plugins(const std::vector<tag_index::Plugin>& plugins,
                                                   std::span<const std::string> trusted) {
  std::vector<std::string> why_not;
  for (const tag_index::Plugin& plugin : plugins) {
    ColumnGroup group{.columns =
                          open_plugin_columns(plugin, trusted, *this, [this] { file_.send_heartbeat(); }, why_not)};
    if (group.columns) add(std::move(group));
  }
  return why_not;
}

void EventColumns::require_same_ids(const std::vector<std::string>& ids) {
  const auto integer_named = [&](const std::string& name) {
    const auto found = std::ranges::find(columns(), name, &ColumnInfo::name);
    return found != columns().end() && is_integer(found->type) && !found->is_array ? &*found : nullptr;
  };
  for (const ColumnGroup& group : groups_) {
    for (const std::string& id : group.file ? ids : std::vector<std::string>()) {
      const ColumnInfo* own = integer_named(id);
      const ColumnInfo* copy = integer_named(group.name + "." + id);
      if (own == nullptr || copy == nullptr) continue;
      expr::Expr differ =
          expr::make_node(expr::Op::kCompare, expr::Kind::kBool, expr::list_of(leaf_of(*own), leaf_of(*copy)));
      differ.links = {expr::Op::kNotEqual};
      tag_index::for_each_batch(*this, "", differ, {{0, entries()}}, [&](const tag_index::SourceBatch& batch) {
        const expr::Flags flags = batch.evaluator().passing(differ);
        const auto* first = std::ranges::find(flags, 1);
        if (first == flags.end()) return;
        fail(ErrorCode::kBadRequest, "its friend {} in {} holds other events: {} differs in entry {}", group.name,
             group.file->source().address, id, batch.entries[first - flags.begin()]);
      });
    }
  }
}

const EventColumns::ColumnGroup& EventColumns::group_of(std::size_t column) const {
  return *std::prev(std::ranges::upper_bound(groups_, column, {}, &ColumnGroup::first_column));
}

double EventColumns::bytes_per_entry(std::size_t column) const {
  const ColumnGroup& group = group_of(column);
  return group.columns->bytes_per_entry(column - group.first_column);
}

std::uint64_t EventColumns::bytes_read() const {
  std::uint64_t bytes = 0;
  for (const ColumnGroup& group : groups_) bytes += group.columns->bytes_read();
  return bytes;
}

std::vector<ColumnData> EventColumns::read(std::span<const ColumnRequest> requests, const EntryRanges& entries) {
  std::vector<ColumnData> results(requests.size());
  for (const ColumnGroup& group : groups_) {
    std::vector<ColumnRequest> own;
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (&group_of(requests[i].column) != &group) continue;
      own.push_back({requests[i].column - group.first_column, requests[i].lengths_only});
      positions.push_back(i);
    }
    if (own.empty()) continue;
    const auto read_own = [&] { return group.columns->read(own, entries); };
    std::vector<ColumnData> columns =
        group.file ? add_friend_to_errors(group.name, group.file->source(), read_own) : read_own();
    if (group.file) sources::require_unchanged(group.file->source());
    for (std::size_t i = 0; i < positions.size(); ++i) results[positions[i]] = std::move(columns[i]);
  }
  return results;
}

void with_friend_context(const tag_index::Friend& other, const std::function<void()>& work) {
  add_friend_to_errors(other.name, other.source, work);
}

void describe_friend(tag_index::Friend& other, SourceFile& file, std::uint64_t entries) {
  if (!file.has_tree(other.tree.path)) {
    fail(ErrorCode::kBadRequest, "{}", describe_missing_tree(other.tree.path, file.tree_paths()));
  }
  other.source = file.identified();
  other.tree = describe_tree(file, other.tree.path);
  if (other.tree.entries == entries) return;
  fail(ErrorCode::kBadRequest, "it has {}, and must have {}", counted(other.tree.entries, "event"), entries);
}

}  // namespace skimdex::rootio
