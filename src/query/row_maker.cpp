#include "query/row_maker.h"

#include "base/text.h"
#include "base/waiting.h"
#include "expr/binder.h"
#include "expr/float_values.h"
#include "query/file_filter.h"
#include "query/selection.h"

namespace skimdex {
namespace {

/// Bounds a reply. It counts the compressed size of whole events, of which a few columns are a small part.
constexpr double kSourceBytesInTask = 16e6;
constexpr double kMaxRowsInTask = 1 << 16;
/// Few enough to stay in the CPU's cache, and that malloc does not hand their pages back after each batch.
constexpr std::size_t kValuesInBatch = 12'288;

std::uint64_t entries_in_task(const FileRecord& file) {
  const double entry_bytes = static_cast<double>(file.source.stamp.size_bytes) / static_cast<double>(file.entries());
  return static_cast<std::uint64_t>(std::clamp(kSourceBytesInTask / entry_bytes, 1.0, kMaxRowsInTask));
}

std::string without_backticks(std::string_view text) {
  const bool is_one_name = text.size() > 1 && text.front() == '`' && text.find('`', 1) == text.size() - 1;
  return std::string(is_one_name ? text.substr(1, text.size() - 2) : text);
}

void add_column(RowColumn column, std::vector<RowColumn>& columns) {
  const auto is_built_in = [](const RowColumn& each) {
    return each.expr.op == Op::kFile || each.expr.op == Op::kEntry;
  };
  const auto find = [&] { return std::ranges::find(columns, column.name, &RowColumn::name); };
  // A branch may be named `file`, and then keeps its backticks beside the file's name.
  if (const auto same = find(); same != columns.end() && is_built_in(*same) != is_built_in(column))
    (is_built_in(column) ? same->name : column.name) = '`' + column.name + '`';
  if (find() == columns.end()) columns.push_back(std::move(column));
}

void add_columns(const std::string& text, const Catalog& catalog, std::vector<RowColumn>& columns) {
  try {
    add_column({without_backticks(text), text, compile(text, catalog)}, columns);
  } catch (const Error&) {
    if (text.find_first_of("*?") == std::string::npos) throw;
    bool is_glob = false;
    for (const ColumnInfo& column : catalog.columns()) {
      if (column.type == Type::kOpaque || !column_matches(text, column)) continue;
      is_glob = true;
      add_column({column.name, '`' + column.name + '`', compile_name(column.name, catalog)}, columns);
    }
    if (is_glob) return;
    if (text.back() != '*') throw;
    fail(ErrorCode::kBadRequest, "no readable column matches {}", text);
  }
}

}  // namespace

std::vector<RowColumn> row_columns(const Snapshot& snapshot, const std::vector<std::string>& texts) {
  std::vector<RowColumn> columns;
  for (const std::string& text : texts) add_columns(std::string(trimmed(text)), snapshot.catalog(), columns);
  if (!texts.empty()) return columns;
  columns.push_back({"file", "file", {.op = Op::kFile, .kind = Kind::kText}});
  columns.push_back({"entry", "entry", {.op = Op::kEntry, .kind = Kind::kInteger}});
  for (const std::string& id : snapshot.manifest().settings.ids) {
    if (snapshot.catalog().knows(id)) add_column({id, id, compile_name(id, snapshot.catalog())}, columns);
  }
  return columns;
}

bool reads_files(const Snapshot& snapshot, const std::vector<RowColumn>& columns) {
  std::vector<Input> inputs;
  for (std::uint32_t schema = 0; schema < snapshot.manifest().schemas.size(); ++schema) {
    for (const RowColumn& column : columns) add_inputs(specialised(column.expr, snapshot, schema, true), inputs);
  }
  return !inputs.empty();
}

RowMaker::RowMaker(const Snapshot& snapshot, const std::vector<RowColumn>& columns, WorkerPool& workers,
                   Visitor visitor, Cache* cache)
    : snapshot_(snapshot),
      columns_(columns),
      run_(workers.run_options()),
      visitor_(std::move(visitor)),
      cache_(cache),
      recipes_(snapshot.manifest().schemas.size()),
      queue_(workers) {
  for (const RowColumn& column : columns) names_.push_back(column.name);
}

const RowMaker::Recipe& RowMaker::recipe_for(const Extent& extent) {
  std::optional<Recipe>& recipe = recipes_[extent.schema];
  if (recipe) return *recipe;
  recipe.emplace();
  const auto is_float = [&](const std::string& name) {
    const SchemaRow& schema = snapshot_.manifest().schemas[extent.schema];
    return std::ranges::all_of(snapshot_.catalog().forms(name), [&](const ColumnInfo* form) {
      return form->type == Type::kFloat ||
             schema.tag_levels[form - snapshot_.manifest().columns.data()] == TagLevel::kAbsent;
    });
  };
  for (const RowColumn& column : columns_) {
    add_inputs(recipe->columns.emplace_back(specialised(column.expr, snapshot_, extent.schema, true)), recipe->inputs);
    recipe->are_floats.push_back(gives_floats(column.expr, is_float) ? 1 : 0);
  }
  return *recipe;
}

void RowMaker::add(const Matches& matches) {
  const ScopedWaitCallback cancellable(run_);
  if (!group_.takes(matches)) submit();
  if (recipe_for(*matches.extent).inputs.empty()) {
    queue_.finish();
    SourceBatch nothing_read;
    return emit(matches, nothing_read, {});
  }
  const std::uint64_t most = entries_in_task(*matches.file);
  for (std::span<const std::uint32_t> rest = matches.rows; !rest.empty();) {
    Matches part = matches;
    part.rows = rest.first(std::min(rest.size(), most - group_.size()));
    rest = rest.subspan(part.rows.size());
    group_.add(part, entries_);
    if (group_.size() == most) submit();
  }
}

void RowMaker::submit() {
  if (group_.size() == 0) return;
  const MatchGroup asked = std::exchange(group_, {});
  const FileRecord& file = asked.file();
  const std::vector<Input>& inputs = recipe_for(asked.extent()).inputs;
  ReadTask task = read_task_for(file, std::exchange(entries_, {}), cache_);
  task.inputs = inputs;
  queue_.submit(task, file.source.address, [this, asked, &inputs](Reply&& reply) {
    const auto& read = std::get<ReadReply>(reply);
    std::vector<std::size_t> first_elements(inputs.size());
    SourceBatch batch{.inputs = inputs, .columns = read.columns, .first_elements = first_elements};
    asked.visit(read.entries, [&](const Matches& matches) { emit(matches, batch, first_elements); });
  });
}

void RowMaker::emit(const Matches& matches, SourceBatch& read, std::span<std::size_t> first_elements) {
  if (std::exchange(extent_, matches.extent) != matches.extent) {
    segment_ = snapshot_.segment(extent_->segment);
    tags_ = {};
  }
  const Recipe& recipe = recipe_for(*extent_);
  const std::vector<Expr>& columns = recipe.columns;
  const std::size_t batch_rows = std::max<std::size_t>(kValuesInBatch / (columns.size() + 8), 64);
  read.address = matches.file->source.address;
  for (std::size_t first = 0; first < matches.rows.size(); first += batch_rows) {
    const auto rows = matches.rows.subspan(first, std::min(batch_rows, matches.rows.size() - first));
    Integers entries(rows.size());
    std::ranges::transform(rows, entries.begin(), [&](std::uint32_t row) { return row + matches.entry_offset; });
    read.entries = entries;
    Evaluator evaluator(rows.size(), [&](const Expr& leaf) {
      return leaf.op == Op::kTag ? tags_.load(segment_->column(leaf.text), matches.block, rows) : read.load(leaf);
    });
    Rows::Data data{names_, rows.size(), {}, matches, recipe.are_floats};
    data.matches.rows = rows;
    data.values.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      data.values.push_back(evaluator.value_of(columns[i]));
      require_no_overflow(evaluator.issues(), columns_[i].text);
    }
    visitor_(data);
    skip_elements(read, first_elements);
    read.first_row += rows.size();
    rows_ += rows.size();
  }
}

std::uint64_t RowMaker::finish() {
  const ScopedWaitCallback cancellable(run_);
  submit();
  queue_.finish();
  if (Rows::Data none{names_}; rows_ == 0) visitor_(none);
  return rows_;
}

}  // namespace skimdex
