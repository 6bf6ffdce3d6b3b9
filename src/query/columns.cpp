#include "query/columns.h"

#include "base/nested_columns.h"
#include "base/text.h"
#include "base/tree_paths.h"
#include "expr/binder.h"
#include "expr/definition_size.h"
#include "expr/program.h"
#include "expr/value_forms.h"
#include "query/selection.h"

namespace skimdex::query {
namespace {

/// A batch of this many values stays in the CPU's cache, and malloc keeps its pages for the next batch.
constexpr std::size_t kValuesInBatch = 12'288;

std::string without_backticks(std::string_view text) {
  const bool is_one_name = text.size() > 1 && text.front() == '`' && text.find('`', 1) == text.size() - 1;
  return std::string(is_one_name ? text.substr(1, text.size() - 2) : text);
}

void add_column(RowColumn column, std::vector<RowColumn>& columns) {
  const auto is_built_in = [](const RowColumn& each) {
    return each.expr.op == expr::Op::kFile || each.expr.op == expr::Op::kEntry;
  };
  const auto find = [&] { return std::ranges::find(columns, column.name, &RowColumn::name); };
  // A branch may be named `file`, and then keeps its backticks beside the file's name.
  if (const auto same = find(); same != columns.end() && is_built_in(*same) != is_built_in(column))
    (is_built_in(column) ? same->name : column.name) = '`' + column.name + '`';
  if (find() == columns.end()) columns.push_back(std::move(column));
}

void add_columns(const std::string& text, const expr::Catalog& catalog, std::vector<RowColumn>& columns) {
  // A branch may be listed by its name as it is, even if that could also be read as an expression.
  if (expr::needs_backticks(text) && !is_nesting_part(text) && catalog.matches(text).size() == 1)
    return add_column({text, '`' + text + '`', expr::compile_name(text, catalog)}, columns);
  try {
    add_column({without_backticks(text), text, expr::compile(text, catalog)}, columns);
  } catch (const Error&) {
    if (text.find_first_of("*?") == std::string::npos) throw;
    const std::vector<std::string> names = catalog.readable_matching(text);
    for (const std::string& name : names)
      add_column({name, '`' + name + '`', expr::compile_name(name, catalog)}, columns);
    if (!names.empty()) return;
    if (text.back() != '*') throw;
    fail(ErrorCode::kBadRequest, "no readable column matches {}", text);
  }
}

}  // namespace

std::vector<RowColumn> row_columns(const tag_index::Snapshot& snapshot, const std::vector<std::string>& texts) {
  std::vector<RowColumn> columns;
  expr::NodeBudget budget;
  for (const std::string& text : texts) {
    const std::size_t first = columns.size();
    add_columns(std::string(trimmed(text)), snapshot.catalog(), columns);
    for (const RowColumn& column : std::span(columns).subspan(first)) budget.spend(column.expr);
  }
  if (!texts.empty()) return columns;
  columns.push_back({"file", "file", {.op = expr::Op::kFile, .kind = expr::Kind::kText}});
  columns.push_back({"entry", "entry", {.op = expr::Op::kEntry, .kind = expr::Kind::kInteger}});
  std::vector<std::string> names = snapshot.manifest().settings.ids;
  if (is_tree_glob(snapshot.manifest().settings.tree)) names.insert(names.begin(), {kFolderColumn, kFolderEntryColumn});
  for (const std::string& name : names) {
    if (snapshot.catalog().knows(name)) add_column({name, name, expr::compile_name(name, snapshot.catalog())}, columns);
  }
  return columns;
}

std::vector<RowColumn> part_columns(const tag_index::Snapshot& snapshot, std::span<const expr::PartRequest> parts) {
  std::vector<RowColumn> columns;
  expr::NodeBudget budget;
  for (const expr::PartRequest& part : parts) {
    expr::CompiledPart compiled = expr::compile_part(part, snapshot.catalog());
    compiled.lengths.insert(compiled.lengths.begin(), std::move(compiled.values));
    for (expr::Expr& expr : compiled.lengths) {
      budget.spend(expr);
      columns.push_back({"", part.source, std::move(expr)});
    }
  }
  return columns;
}

RowColumn number_column(const tag_index::Snapshot& snapshot, const std::string& text) {
  expr::Expr expr = expr::compile(text, snapshot.catalog());
  if (expr.kind == expr::Kind::kText) expr::fail_at(text, expr.place, "this is a text, and a number is needed");
  return {text, text, std::move(expr)};
}

SchemaColumns SchemaColumns::of(const tag_index::Snapshot& snapshot, std::uint32_t schema,
                                std::span<const RowColumn> columns) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  const auto is_float = [&](const std::string& name) {
    return std::ranges::all_of(snapshot.catalog().forms(name), [&](const ColumnInfo* form) {
      return form->type == Type::kFloat ||
             manifest.schemas[schema].tag_levels[form - manifest.columns.data()] == tag_index::TagLevel::kAbsent;
    });
  };
  SchemaColumns result;
  for (const RowColumn& column : columns) {
    result.columns.push_back({column.name, column.text, tag_index::specialised(column.expr, snapshot, schema, true)});
    tag_index::add_inputs(result.columns.back().expr, result.inputs);
    result.are_floats.push_back(expr::gives_floats(column.expr, is_float) ? 1 : 0);
  }
  for (const tag_index::Input& input : result.inputs) {
    const ColumnInfo* column = tag_index::form_in(manifest.schemas[schema], input.name, snapshot);
    result.input_tags.push_back(column != nullptr ? column_cache::Tag::of(*column, input.lengths_only).name : "");
  }
  return result;
}

void ColumnEvaluator::evaluate(const Matches& matches, const BatchVisitor& visitor) {
  tag_index::SourceBatch nothing_read;
  evaluate(matches, nothing_read, {}, nullptr, visitor);
}

void ColumnEvaluator::evaluate(const Matches& first, const tasks::ReadReply& read, const BatchVisitor& visitor) {
  std::vector<std::size_t> first_elements(columns_.inputs.size());
  tag_index::SourceBatch batch{.inputs = columns_.inputs, .columns = read.columns, .first_elements = first_elements};
  visit_entries(first, read.entries,
                [&](const Matches& matches) { evaluate(matches, batch, first_elements, nullptr, visitor); });
}

void ColumnEvaluator::evaluate(const StripeEvents& stripe, const BatchVisitor& visitor) {
  CachedInputs cached{.entries = stripe.entries};
  for (const std::string& tag : columns_.input_tags) cached.columns.push_back(&stripe.columns->column(tag));
  tag_index::SourceBatch nothing_read;
  stripe.for_each([&](const Matches& matches) { evaluate(matches, nothing_read, {}, &cached, visitor); });
}

const tag_index::StoredColumn& ColumnEvaluator::column_for(const expr::Expr& leaf, const CachedInputs& cached) const {
  return *cached
              .columns[std::ranges::lower_bound(columns_.inputs, tag_index::input_of(leaf)) - columns_.inputs.begin()];
}

void ColumnEvaluator::evaluate(const Matches& matches, tag_index::SourceBatch& read,
                               std::span<std::size_t> first_elements, CachedInputs* cached,
                               const BatchVisitor& visitor) {
  const auto is_cached = [&](const expr::Expr& leaf) {
    return cached != nullptr && (leaf.op == expr::Op::kColumn || leaf.op == expr::Op::kLengthOf);
  };
  const auto elements_in_row = [&](const expr::Expr& leaf) {
    if (is_cached(leaf)) {
      return static_cast<double>(column_for(leaf, *cached).record().count) /
             static_cast<double>(cached->entries.end - cached->entries.begin);
    }
    return leaf.op == expr::Op::kTag ? segment_->elements_in_row(leaf.text) : read.elements_in_row(leaf);
  };
  const std::size_t usual_rows = std::max<std::size_t>(kValuesInBatch / (columns_.columns.size() + 8), 64);
  std::size_t batch_rows = usual_rows;
  for (const RowColumn& column : columns_.columns) {
    if (const std::size_t own = expr::rows_for_batch(column.expr, usual_rows, elements_in_row); own != usual_rows)
      batch_rows = batch_rows == usual_rows ? own : std::min(batch_rows, own);
  }
  read.file_entries = matches.file->entries();
  read.address = matches.file->source.address;
  for (std::size_t first = 0; first < matches.rows.size(); first += batch_rows) {
    const auto rows = matches.rows.subspan(first, std::min(batch_rows, matches.rows.size() - first));
    expr::Integers entries(rows.size());
    std::ranges::transform(rows, entries.begin(), [&](std::uint32_t row) { return row + matches.entry_offset; });
    read.entries = entries;
    const RowLoader load = [&](const expr::Expr& leaf, const expr::Positions* some) {
      if (leaf.op != expr::Op::kTag && !is_cached(leaf))
        return some == nullptr ? read.load(leaf) : expr::take_rows(read.load(leaf), *some);
      expr::Positions chosen(some == nullptr ? 0 : some->size());
      if (some != nullptr) std::ranges::transform(*some, chosen.begin(), [&](std::uint32_t row) { return rows[row]; });
      const std::span<const std::uint32_t> wanted = some == nullptr ? rows : chosen;
      if (leaf.op == expr::Op::kTag) return tags_.load(segment_->column(leaf.text), matches.block, wanted);
      // The blocks of a stripe need not start where those of the dataset's segment do.
      const auto block = static_cast<std::uint32_t>((entries[0] - cached->entries.begin) / tag_index::kBlockRows);
      const auto shift = static_cast<std::uint32_t>(entries[0] % tag_index::kBlockRows - rows[0]);
      if (shift == 0) return cached->loader.load(column_for(leaf, *cached), block, wanted);
      expr::Positions shifted(wanted.size());
      std::ranges::transform(wanted, shifted.begin(), [shift](std::uint32_t row) { return row + shift; });
      return cached->loader.load(column_for(leaf, *cached), block, shifted);
    };
    expr::Evaluator evaluator(rows.size(), [&](const expr::Expr& leaf) { return load(leaf, nullptr); });
    Rows::Data data{names_, rows.size(), {}, matches, columns_.are_floats, columns_.columns, &load};
    data.matches.rows = rows;
    data.values.reserve(columns_.columns.size());
    for (const RowColumn& column : columns_.columns) {
      data.values.push_back(expr::is_program(column.expr) ? expr::Value() : evaluator.value_of(column.expr));
      require_no_overflow(evaluator.issues(), column.text);
    }
    visitor(data);
    tag_index::skip_elements(read, first_elements);
    read.first_row += rows.size();
  }
}

}  // namespace skimdex::query
