#include "rootio/join_tasks.h"

#include "expr/binder.h"
#include "rootio/columns.h"
#include "rootio/provenance_objects.h"
#include "rootio/skim/read_source.h"
#include "tag_index/source_batch.h"

namespace skimdex::rootio {
namespace {

void describe_joined(const tasks::JoinedFileTask& task, SourceFile& file, tasks::JoinedFileReply& reply) {
  if (!file.has_tree(task.tree))
    fail(ErrorCode::kBadRequest, "{}", describe_missing_tree(task.tree, file.tree_paths()));
  const std::unique_ptr<ColumnSource> tree = open_columns(file, task.tree);
  reply.file = {file.identified(), tree->entries()};
  reply.columns = tree->columns();
  std::erase_if(reply.columns, [](const ColumnInfo& column) { return !column.formula.empty(); });
  const auto is_found = [](const ColumnInfo& column) {
    return column.name == tag_index::Join::kFoundColumn && column.type == Type::kBool && !column.is_array;
  };
  if (std::ranges::any_of(file.other_paths(), is_provenance))
    reply.has_blank_entries = std::erase_if(reply.columns, is_found) > 0;
  if (task.dataset.empty()) return;
  const std::map<std::string, std::string> tables{{task.address, std::string(file.checksums()->bytes())}};
  reply.file.source.checksums = tag_index::store_checksums(*storage::open_store(task.dataset), tables).at(task.address);
  reply.file.source.checksums.dataset.clear();
}

/// Sets one field in the ids of a batch, and clears the flags of the rows that lack it.
void take_field(expr::Value value, std::size_t field, std::span<tag_index::IdWords> ids, expr::Flags& has_id) {
  std::visit(
      [&]<typename T>(const Buffer<T>& numbers) {
        if constexpr (!std::is_same_v<T, double> && !std::is_same_v<T, std::string_view>) {
          for (std::size_t row = 0; row < ids.size(); ++row) {
            ids[row][field] = static_cast<std::uint64_t>(numbers[row]);
            if constexpr (!std::is_same_v<T, std::uint8_t>) ids[row].back() |= (numbers[row] < 0 ? 1U : 0U) << field;
          }
        }
      },
      value.data);
  for (std::size_t row = 0; row < value.states.size(); ++row)
    has_id[row] &= value.states[row] == expr::kPresent ? 1 : 0;
}

/// Counts each row in `rows` as it is added, so that the count holds after a failure too.
void scan_file(const tasks::IdScanTask& task, SourceFile& file, tag_index::IdBatchWriter& writer, std::uint64_t& rows) {
  if (!file.has_tree(task.tree)) return;
  const std::unique_ptr<ColumnSource> tree = open_columns(file, task.tree);
  if (tree->entries() == 0) return;
  const expr::Catalog catalog(tree->columns(), task.definitions);
  expr::Expr all;
  for (const std::string& name : task.ids) {
    if (!catalog.knows(name))
      fail(ErrorCode::kBadRequest, "its tree {} has no id column {} to join by", task.tree, name);
    const expr::Expr& id = all.args.emplace_back(expr::compile_name(name, catalog));
    if (id.kind != expr::Kind::kInteger || id.is_array)
      fail(ErrorCode::kBadRequest, "in its tree {}, the id {} is not one integer an event", task.tree, name);
  }
  if (!task.flag.empty()) all.args.push_back(expr::compile_name(task.flag, catalog));
  tag_index::for_each_batch(*tree, "", all, {{0, tree->entries()}}, [&](const tag_index::SourceBatch& batch) {
    expr::Evaluator evaluator = batch.evaluator();
    expr::Flags has_id = task.flag.empty() ? expr::Flags(batch.entries.size(), 1) : evaluator.passing(all.args.back());
    Buffer<tag_index::IdWords> ids(batch.entries.size(), {});
    for (std::size_t field = 0; field < task.ids.size(); ++field)
      take_field(evaluator.value_of(all.args[field]), field, ids, has_id);
    for (std::size_t row = 0; row < ids.size(); ++row) has_id[row] != 0 ? writer.add(ids[row]) : writer.skip();
    rows += ids.size();
  });
}

}  // namespace

tasks::JoinedFileReply run(const tasks::JoinedFileTask& task, const Heartbeat& heartbeat) {
  tasks::JoinedFileReply reply;
  try {
    propagate_read_errors([&] {
      const auto file = task.dataset.empty()
                            ? std::make_unique<SourceFile>(task.address, heartbeat)
                            : std::make_unique<SourceFile>(task.address, SourceFile::ForIndexing(), heartbeat);
      describe_joined(task, *file, reply);
    });
  } catch (const Error& error) {
    if (sources::is_fatal_to_run(error)) throw;
    return {.failure = error.what()};
  }
  return reply;
}

tasks::IdScanReply scan_ids(const tasks::IdScanTask& task, const Heartbeat& heartbeat,
                            const std::function<void(std::uint64_t)>& start_item) {
  tag_index::IdBatchWriter writer(std::filesystem::path(task.folder) / task.name, task.partitions);
  tasks::IdScanReply reply;
  std::uint64_t rows = 0;
  for (const SourceRef& source : task.sources) {
    start_item(reply.files.size());
    tasks::ScannedFile& scanned = reply.files.emplace_back(source.stamp, EntryRange{rows, rows});
    if (!source.identity.empty()) {
      read_source_or_stub(source, "", heartbeat, [&](SourceFile& file) { scan_file(task, file, writer, rows); });
    } else {
      try {
        propagate_read_errors([&] {
          // An unfinished file is refused when its events are indexed, unless the user wants it recovered.
          SourceFile file(source.address, heartbeat, /*recovers=*/true);
          scanned.stamp = file.source().stamp;
          scan_file(task, file, writer, rows);
        });
      } catch (const Error& error) {
        if (sources::is_fatal_to_run(error) || writer.has_failed()) throw;
        scanned.failure = error.what();
      }
    }
    scanned.rows.end = rows;
  }
  reply.batches = writer.finish();
  return reply;
}

}  // namespace skimdex::rootio
