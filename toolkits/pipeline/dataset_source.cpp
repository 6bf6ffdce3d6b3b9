// The source that reads the events of a dataset or of ROOT files, as columns.
#include <fcntl.h>
#include <fmt/ranges.h>

#include <thread>

#include "base/nested_columns.h"
#include "base/option_lists.h"
#include "base/report.h"
#include "base/text.h"
#include "dataset/access.h"
#include "expr/binder.h"
#include "pipeline/batch_source.h"
#include "pipeline/bounded_queue.h"
#include "query/row_maker.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kRowsInBatch = 8192;
constexpr std::size_t kElementsInBatch = 256 << 10;
constexpr std::size_t kBatchesAhead = 8;
/// These columns locate each event, and precede the fields. The parentheses keep them apart from any field's text.
const std::vector<std::string> kPlaceColumns{"(file)", "(Entry$)"};

struct DatasetSettings {
  std::vector<std::string> addresses;
  OpenOptions options;
  Cut cut;
};

/// The columns to select for the fields that steps need.
class Selected {
 public:
  Selected(const expr::Catalog& catalog, const std::vector<FieldNeed>& needs) : catalog_(catalog) { add_all(needs); }

  void add_all(const std::vector<FieldNeed>& needs) {
    for (const FieldNeed& need : needs) {
      try {
        need.is_glob ? add_matching(need.name) : add(need.name);
      } catch (const Error& error) {
        if (need.is_required) fail(error.code(), "{}{}{}", need.step, need.step.empty() ? "" : ": ", error.what());
      }
    }
  }

  std::vector<std::string> texts = kPlaceColumns;
  std::vector<ColumnInfo> fields;

 private:
  void add(const std::string& name) {
    if (names_.contains(name)) return;
    const bool is_built_in = name == "file" || name == "entry" || name == "rdfentry_" || name.ends_with('$') ||
                             catalog_.label(name) != nullptr;
    std::string text = is_built_in ? name : '`' + name + '`';
    ColumnInfo field{.name = name, .type = Type::kDouble};
    if (const std::vector<std::string> columns = catalog_.matches(name); columns.size() == 1 && !is_built_in) {
      const ColumnInfo& column = *catalog_.forms(columns[0])[0];
      field = {.name = name, .type = column.type, .is_array = column.is_array, .inner_sizes = column.inner_sizes};
      // In a list of fields, an array of arrays is flat. Expressions ask for the columns behind it.
      if (catalog_.knows(flat_values_name(column.name))) field.type = Type::kDouble;
      if (field.type == Type::kOpaque) text = fmt::format("Length$({})", text);
    }
    std::ignore = expr::compile(text, catalog_);
    names_.insert(name);
    texts.push_back(std::move(text));
    fields.push_back(std::move(field));
  }

  void add_matching(const std::string& glob) {
    std::vector<std::string> names = catalog_.readable_matching(glob);
    for (const expr::Definition& definition : catalog_.definitions()) {
      if (glob_matches(glob, definition.name) && !expr::names_objects(definition.name, catalog_))
        names.push_back(definition.name);
    }
    if (names.empty()) fail(ErrorCode::kBadRequest, "no readable column matches {}", glob);
    for (const std::string& name : names) add(name);
  }

  const expr::Catalog& catalog_;
  std::set<std::string> names_;
};

/// Returns arrays of missing values with the given lengths. They stand in for objects, of which only the count is read.
expr::Value objects_counted_by(const expr::Value& counts) {
  expr::Positions lengths(counts.size());
  for (std::size_t row = 0; row < lengths.size(); ++row)
    lengths[row] = counts.state(row) == expr::kPresent ? static_cast<std::uint32_t>(counts.number(row)) : 0;
  expr::Value objects{.offsets = expr::offsets_from(lengths), .is_absent = counts.is_absent};
  objects.data = expr::Integers(objects.offsets->back(), 0);
  objects.states = expr::Flags(objects.size(), expr::kMissing);
  return objects;
}

/// Joins the small groups of rows that a selection gives into batches.
class BatchBuilder {
 public:
  BatchBuilder(const std::vector<ColumnInfo>& fields,
               std::function<void(records::EventBatch&&, std::size_t bytes)> on_batch)
      : fields_(fields), on_batch_(std::move(on_batch)) {}

  void add(const Rows::Data& rows) {
    if (rows.size == 0) return;
    const std::string_view file = std::get<expr::Texts>(rows.values[0].data)[0];
    const std::span<const expr::Value> values = std::span(rows.values).subspan(kPlaceColumns.size());
    const auto is_alike = [](const expr::Value& value, const records::BatchColumn& column) {
      return value.data.index() == column.value.data.index() && !value.offsets == !column.value.offsets &&
             value.is_absent == column.value.is_absent;
    };
    if (file != batch_.file || !std::ranges::equal(values, batch_.columns, is_alike) ||
        batch_.entries.size() + rows.size > kRowsInBatch || elements_ >= kElementsInBatch) {
      flush();
      start(file, rows);
    }
    batch_.entries.append(std::get<expr::Integers>(rows.values[1].data));
    for (std::size_t i = 0; i < values.size(); ++i) append(values[i], i);
  }

  void flush() {
    if (batch_.entries.empty()) return;
    for (records::BatchColumn& column : batch_.columns) {
      if (column.info.type == Type::kOpaque) column.value = objects_counted_by(column.value);
    }
    batch_.reset_rows(batch_.entries.size());
    on_batch_(std::exchange(batch_, {}), sizeof(double) * std::exchange(elements_, 0));
  }

 private:
  void start(std::string_view file, const Rows::Data& first) {
    const std::span<const expr::Value> values = std::span(first.values).subspan(kPlaceColumns.size());
    const std::size_t rows = std::min(kRowsInBatch, kElementsInBatch / (values.size() + 1));
    batch_.file = file;
    batch_.source_columns = values.size();
    batch_.entries.reserve(rows);
    offsets_.clear();
    for (std::size_t i = 0; i < values.size(); ++i) {
      expr::Value& value =
          batch_.columns.emplace_back(records::BatchColumn{fields_[i], {}, first.is_float(kPlaceColumns.size() + i)})
              .value;
      std::visit([&]<typename Elements>(const Elements&) { value.data.emplace<Elements>().reserve(rows); },
                 values[i].data);
      value.is_absent = values[i].is_absent;
      value.offsets = offsets_.emplace_back(values[i].offsets ? std::make_shared<expr::Positions>(1, 0) : nullptr);
    }
  }

  void append(const expr::Value& more, std::size_t column) {
    expr::Value& value = batch_.columns[column].value;
    const std::size_t before = value.size();
    elements_ += more.size();
    std::visit([&]<typename Elements>(Elements& all) { all.append(std::get<Elements>(more.data)); }, value.data);
    if (!more.states.empty() && value.states.empty()) value.states = expr::Flags(before, expr::kPresent);
    if (!more.states.empty() || !value.states.empty())
      value.states.append(more.states.empty() ? expr::Flags(more.size(), expr::kPresent) : more.states);
    for (std::size_t row = 1; more.offsets && row < more.offsets->size(); ++row)
      offsets_[column]->push_back(before + (*more.offsets)[row]);
    auto* texts = std::get_if<expr::Texts>(&value.data);
    for (std::size_t at = before; texts != nullptr && at < texts->size(); ++at) {
      const std::string_view text = value.state(at) == expr::kPresent ? (*texts)[at] : "";
      (*texts)[at] =
          !batch_.texts.empty() && batch_.texts.back() == text ? batch_.texts.back() : batch_.texts.emplace_back(text);
    }
  }

  const std::vector<ColumnInfo>& fields_;
  std::function<void(records::EventBatch&&, std::size_t)> on_batch_;
  records::EventBatch batch_;
  /// Writable pointers to the offsets of the columns of `batch_`, for appending to them.
  std::vector<std::shared_ptr<expr::Positions>> offsets_;
  std::size_t elements_ = 0;
};

Dataset open_all(const DatasetSettings& settings, const RunOptions& run) {
  if (settings.addresses.size() == 1) return Dataset::open(settings.addresses[0], settings.options, run);
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const std::string list = folder.path() / "files.txt";
  write_all(open_file(list, O_WRONLY | O_CREAT), fmt::format("{}", fmt::join(settings.addresses, "\n")), list);
  return Dataset::open("@" + list, settings.options, run);
}

class DatasetSource final : public BatchSource {
 public:
  DatasetSource(const DatasetSettings& settings, const SourceRequest& request)
      : origin_{open_all(settings, request.run), settings.cut},
        selected_(dataset::opened(origin_.dataset).snapshot->catalog(), request.needs),
        ids_(request.ids),
        run_(request.run) {
    if (!ids_.empty() && (!settings.cut.text.empty() || settings.cut.mask || settings.cut.shard.count > 1))
      fail(ErrorCode::kBadRequest, "a source that picks has no cut, mask or shard; make the cut a processor");
    run_.cancel = &is_closing_;
  }

  ~DatasetSource() override {
    is_closing_ = true;
    queue_.close();
    if (thread_.joinable()) thread_.join();
  }

  [[nodiscard]] const DatasetOrigin* dataset() const override { return &origin_; }

  void add_needs(const std::vector<FieldNeed>& needs) override { selected_.add_all(needs); }

  bool next(records::EventBatch& batch, bool is_stopping) override {
    if (!thread_.joinable()) thread_ = std::thread([this] { produce(); });
    std::vector<records::EventBatch> taken;
    if (is_stopping || !queue_.take(1, taken)) return false;
    if (!taken.empty()) batch = std::move(taken[0]);
    return true;
  }

  void finish(PipelineReport& report, bool has_ended) override {
    if (has_ended) report.ids_not_found = not_found_;
    origin_.has_given_all = has_ended && ids_.empty();
    // The files that an indexed dataset lacks were reported when it was indexed.
    if (origin_.dataset.version() == 0) report.files_skipped = origin_.dataset.skipped().size();
  }

 private:
  void produce() try {
    BatchBuilder builder(selected_.fields, [&](records::EventBatch&& batch, std::size_t bytes) {
      if (!queue_.add(std::move(batch), bytes)) fail(ErrorCode::kCancelled, "interrupted");
    });
    const RowVisitor visitor = [&](const Rows& rows) { builder.add(Rows::Data::of(rows)); };
    if (ids_.empty()) {
      origin_.dataset.select(origin_.cut, selected_.texts, visitor, run_);
    } else {
      not_found_ = origin_.dataset.pick(ids_, selected_.texts, visitor, run_).not_found;
    }
    builder.flush();
    queue_.close();
  } catch (const std::exception&) {
    queue_.close(std::current_exception());
  }

  DatasetOrigin origin_;
  Selected selected_;
  std::vector<std::string> ids_;
  RunOptions run_;
  std::vector<std::string> not_found_;
  std::atomic<bool> is_closing_ = false;
  BoundedQueue<records::EventBatch> queue_{kBatchesAhead, false};
  std::thread thread_;
};

}  // namespace

SourcePlan plan_dataset_source(const std::string& kind, StepReader& settings) {
  DatasetSettings dataset;
  for (const std::string& address : kind == "root" ? settings.all(kind) : std::vector{settings.required(kind)})
    dataset.addresses.push_back(settings.resolved(address));
  dataset.options.tree = settings.text("tree");
  dataset.cut.text = settings.text("cut");
  if (const std::string mask = settings.text("mask"); !mask.empty())
    dataset.cut.mask = read_mask(settings.resolved(mask));
  if (const std::string shard = settings.text("shard"); !shard.empty()) dataset.cut.shard = shard_in(shard, "shard");
  return {.open = [dataset](const SourceRequest& request) { return std::make_unique<DatasetSource>(dataset, request); },
          .is_dataset = true};
}

}  // namespace skimdex::pipeline
