// Tag files, from which BESIII's software learns the entries to read in each DST.
#include "base/report.h"
#include "base/text.h"
#include "dataset/access.h"
#include "execute/executor.h"
#include "output/outputs.h"
#include "query/scope.h"
#include "skim/skim_history.h"
#include "tasks/task_queue.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

/// In the order of BossTagTask::kBranches.
std::vector<std::string> tag_names() {
  return {"Entry$", "runNo", "eventID", "totalCharged", "totalNeutral", "totalTrks"};
}

std::vector<query::RowColumn> tag_columns(const tag_index::Snapshot& snapshot) {
  try {
    return query::row_columns(snapshot, tag_names());
  } catch (const Error& error) {
    fail(error.code(), "a tag file needs the tags that the profile besiii gives a DST: {}", error.what());
  }
}

/// Returns the files in `scope` that have all the columns.
std::vector<std::uint64_t> dsts_in(query::Scope scope, const std::vector<query::RowColumn>& columns,
                                   const execute::Executor& executor) {
  const tag_index::Snapshot& snapshot = executor.snapshot();
  std::set<std::string> unfit_schemas;
  for (std::uint32_t schema = 0; schema < snapshot.manifest().schemas.size(); ++schema) {
    for (const query::RowColumn& column : columns) {
      if (tag_index::specialised(column.expr, snapshot, schema, false).op == expr::Op::kAbsent)
        unfit_schemas.insert(snapshot.manifest().schemas[schema].digest);
    }
  }
  std::vector<std::uint64_t> numbers = scope.files();
  const std::size_t others = std::erase_if(numbers, [&](std::uint64_t number) {
    return !snapshot.file(number).tree || unfit_schemas.contains(snapshot.file(number).schema);
  });
  if (others > 0) notify(executor.options(), "left out {} with no reconstructed events", counted(others, "file"));
  return numbers;
}

std::vector<std::string> output_paths(const std::vector<std::uint64_t>& dsts, const std::string& output,
                                      const tag_index::Snapshot& snapshot) {
  if (output.ends_with(".root") && dsts.size() == 1) return {output};
  output::make_output_folder(output, "a tag file for each of several DSTs");
  const auto stem_of = [&](std::uint64_t number) {
    return fs::path(snapshot.file(number).source.address).stem().native();
  };
  std::set<std::string> stems;
  std::ranges::transform(dsts, std::inserter(stems, stems.end()), stem_of);
  std::vector<std::string> paths;
  for (const std::uint64_t number : dsts) {
    const std::string prefix = stems.size() == dsts.size() ? "" : fmt::format("{:06}-", number);
    paths.push_back(fs::path(output) / (prefix + stem_of(number) + ".tag.root"));
  }
  return paths;
}

void append_rows(const Rows::Data& rows, Buffer<std::int32_t>& values) {
  for (std::size_t row = 0; row < rows.size; ++row) {
    for (std::size_t column = 0; column < rows.values.size(); ++column) {
      const expr::Value& value = rows.values[column];
      const expr::Exact number =
          value.offsets || value.holds<expr::Texts>() || value.state(row) != expr::kPresent ? NAN : value.number(row);
      if (!(number >= INT32_MIN && number <= INT32_MAX) || number != std::trunc(number)) {
        fail(ErrorCode::kUnsupported, "in entry {} of {}, {} is not an int",
             rows.matches.rows[row] + rows.matches.entry_offset, rows.matches.file->source.address, rows.names[column]);
      }
      values.push_back(static_cast<std::int32_t>(number));
    }
  }
}

}  // namespace

std::vector<std::string> Dataset::save_boss_tags(const Cut& cut, const std::string& output, bool force,
                                                 const RunOptions& run) const {
  if (cut.shard.count != 1) fail(ErrorCode::kBadRequest, "tag files are not written in shards");
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(state_->for_cut(cut, run), run);
  const tag_index::Snapshot& snapshot = executor->snapshot();
  const std::vector<query::RowColumn> columns = tag_columns(snapshot);
  const std::vector<std::uint64_t> dsts = dsts_in({snapshot, cut}, columns, *executor);
  std::vector<std::string> paths = output_paths(dsts, output, snapshot);
  if (paths.empty()) return paths;
  output::OutputGuard guard(snapshot);
  for (const std::string& path : paths) guard.check(path, force);
  // The software would apply the entries to whatever a file holds by then.
  state_->require_unchanged(dsts, run);

  const ScratchFolder scratch(fs::absolute(paths[0]).parent_path());
  const skim::ResultHistory history(*state_, cut, "select");
  tasks::TaskQueue queue(executor->workers());
  Buffer<std::int32_t> values;
  std::vector<std::string> empty;
  std::size_t next = 0;
  const auto write_before = [&](std::uint64_t number) {
    for (; next < dsts.size() && dsts[next] < number; ++next) {
      if (values.empty()) empty.push_back(paths[next]);
      tasks::BossTagTask task{scratch.path(), fmt::format("{}.root", next), snapshot.file(dsts[next]).source.address};
      task.values = std::exchange(values, {});
      task.provenance = history.provenance_of_file(dsts[next]);
      queue.submit(std::move(task), paths[next], [](tasks::Reply&&) {});
    }
  };
  executor->for_each_row(cut, tag_names(), [&](const Rows::Data& rows) {
    if (rows.size == 0 || !std::ranges::binary_search(dsts, rows.matches.file_number)) return;
    write_before(rows.matches.file_number);
    append_rows(rows, values);
  });
  write_before(UINT64_MAX);
  queue.finish();
  for (std::size_t i = 0; i < paths.size(); ++i)
    output::publish_output(scratch.path() / fmt::format("{}.root", i), paths[i], force);
  if (!empty.empty()) notify(run, "warning: no event passes in the DSTs of {}", join_some(empty));
  executor->finish();
  return paths;
}

}  // namespace skimdex
