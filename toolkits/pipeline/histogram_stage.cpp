#include "analysis/histogram_file.h"
#include "base/option_lists.h"
#include "base/text.h"
#include "dataset/access.h"
#include "pipeline/stage.h"
#include "records/field_expression.h"
#include "skim/skim_history.h"

namespace skimdex::pipeline {
namespace {

struct HistogramSettings {
  std::string expression;
  HistogramOptions options;
};

class HistogramStage final : public Stage {
 public:
  explicit HistogramStage(const HistogramSettings& settings)
      : options_(settings.options),
        values_(settings.expression, records::FieldExpression::Use::kNumber),
        is_plot_(analysis::is_histogram_file(options_.output)),
        sink_{settings.expression, options_.weight, aggregate::Binning(options_), is_plot_},
        state_(sink_.start()),
        table_(is_plot_ ? "" : options_.output) {
    if (!options_.weight.empty()) weights_.emplace(options_.weight, records::FieldExpression::Use::kNumber);
  }

  void use_objects(records::SharedObjectNames& objects) override {
    values_.use_objects(objects);
    if (weights_) weights_->use_objects(objects);
  }

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all = needs_of(values_);
    if (weights_) std::ranges::copy(needs_of(*weights_), std::back_inserter(all));
    return all;
  }
  [[nodiscard]] std::vector<std::string> warnings() const override { return values_.warnings(); }

  void start(StageContext& context) override {
    table_.start(context);
    if (!is_plot_) return;
    context.claim_output(options_.output);
    file_.emplace(options_.output, context.force, workers_.emplace(context.run)).require_ready();
    origin_ = context.dataset;
    if (!analysis::is_root_histogram_file(options_.output) || origin_ == nullptr) return;
    history_.emplace(dataset::opened(origin_->dataset), origin_->cut, "run",
                     analysis::with_histogram(context.operations, sink_));
  }

  bool process(records::EventBatch& batch) override {
    const expr::Value weights{weights_of(batch)};
    const std::size_t first_fault = batch.faults.size();
    values_.evaluate(batch, batch.live, batch.faults, [&](const expr::Positions& rows, expr::Value& value) {
      std::array<expr::Value, 2> columns{std::move(value)};
      if (weights_) columns[1] = expr::gather(weights, rows);
      sink_.fill(state_, {rows.size(), std::span(columns).first(weights_ ? 2 : 1)});
    });
    batch.drop_faulty(first_fault);
    return true;
  }

  void finish(PipelineReport& report) override {
    if (!is_plot_) return table_.write(table_of(sink_.result(state_)), report);
    file_->add(analysis::as_filled(sink_, state_), "hist", "", sink_.is_weighted(), &state_);
    std::optional<tag_index::NewProvenance> provenance;
    if (history_) provenance = history_->provenance(origin_->has_given_all);
    file_->write({.quantity = sink_.is_weighted() ? "Weighted entries" : "Entries"}, std::move(provenance));
  }

  void publish() override { is_plot_ ? file_->publish() : table_.publish(); }

 private:
  /// Returns each row's weight, and rejects events without one finite weight, on which the sink would end the run.
  expr::Reals weights_of(records::EventBatch& batch) const {
    if (!weights_) return {};
    expr::Reals weights(batch.size);
    const std::size_t first_fault = batch.faults.size();
    std::vector<records::EventFault> faults;
    weights_->evaluate(batch, batch.live, batch.faults, [&](const expr::Positions& rows, expr::Value& value) {
      const expr::Reals& numbers = expr::to_reals(value);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        weights[rows[i]] = value.offsets || value.state(i) != expr::kPresent ? NAN : numbers[i];
        if (!std::isfinite(weights[rows[i]])) faults.push_back({rows[i], "its weight is not one finite number"});
      }
    });
    std::ranges::move(faults, std::back_inserter(batch.faults));
    batch.drop_faulty(first_fault);
    return weights;
  }

  [[nodiscard]] ResultTable table_of(const Histogram& histogram) const {
    ResultTable table{"", {"low", "high", "entries"}};
    if (weights_) table.columns.insert(table.columns.end(), {"weighted", "error"});
    const auto add_row = [&](double low, double high, const Tally& tally) {
      std::vector<FieldValue>& row = table.rows.emplace_back();
      row = {low, high, static_cast<std::int64_t>(tally.entries)};
      if (weights_) row.insert(row.end(), {tally.weight, std::sqrt(tally.squared_weight)});
    };
    const std::vector<double>& edges = histogram.edges;
    add_row(-HUGE_VAL, edges.front(), histogram.underflow);
    for (std::size_t bin = 0; bin < histogram.bins.size(); ++bin)
      add_row(edges[bin], edges[bin + 1], histogram.bins[bin]);
    add_row(edges.back(), HUGE_VAL, histogram.overflow);
    if (histogram.not_a_number.entries > 0) add_row(NAN, NAN, histogram.not_a_number);
    return table;
  }

  HistogramOptions options_;
  records::FieldExpression values_;
  std::optional<records::FieldExpression> weights_;
  bool is_plot_;
  aggregate::HistogramSink sink_;
  aggregate::HistogramSink::State state_;
  TableOutput table_;
  std::optional<tasks::WorkerPool> workers_;
  std::optional<analysis::HistogramFile> file_;
  /// Null unless the events come from ROOT files.
  const DatasetOrigin* origin_ = nullptr;
  std::optional<skim::ResultHistory> history_;
};

}  // namespace

StagePlan plan_histogram(StepReader& settings) {
  HistogramSettings histogram;
  histogram.expression = settings.required("histogram");
  HistogramOptions& options = histogram.options;
  options.bins = settings.number("bins").value_or(0);
  const std::vector<double> range = numbers_in(settings.all("range"), "range");
  options.edges = numbers_in(settings.all("edges"), "edges");
  options.weight = settings.text("weight");
  options.output = settings.resolved(settings.text("output"));
  const bool has_edges = !options.edges.empty();
  if (has_edges ? !range.empty() : range.size() != 2) {
    settings.require_all_used();
    fail(ErrorCode::kBadRequest, "a stream is seen once, so give either `range: [LOW, HIGH]` or all `edges`");
  }
  if (options.edges.size() == 2 && options.bins == 0) options.bins = 1;
  if (!has_edges) options.edges = range;
  return {"histogram " + histogram.expression, [histogram] { return std::make_unique<HistogramStage>(histogram); }};
}

}  // namespace skimdex::pipeline
