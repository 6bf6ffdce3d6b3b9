#include "analysis/fill_outputs.h"

#include <fcntl.h>

#include "base/error_context.h"
#include "base/text.h"
#include "query/scope.h"
#include "skim/skim_history.h"
#include "tasks/parallel.h"

namespace skimdex::analysis {
namespace {

/// Each process that draws takes some 100 MB, and half a second to start.
constexpr std::size_t kMaxPlotProcesses = 16;

/// Returns what the provenance says of an analysis, beside its definitions.
std::vector<std::string> operations_of(const Analysis& analysis) {
  std::vector<std::string> operations;
  if (!analysis.weight.text.empty()) operations.push_back("weight: " + analysis.weight.text);
  for (const Analysis::Variation& variation : analysis.variations) {
    for (const auto& [name, expression] : variation.replacements)
      operations.push_back(fmt::format("variation {}: {}={}", variation.name.text, name, expression.text));
  }
  for (const Analysis::Histogram& histogram : analysis.histograms) {
    std::string& text = operations.emplace_back("histogram " + histogram.name.text);
    for (const char* separator = ":"; const Analysis::Axis& axis : histogram.axes)
      text += fmt::format("{} {}", std::exchange(separator, ";"), axis.of.text);
    if (!histogram.factor.text.empty()) text += "; factor: " + histogram.factor.text;
  }
  return operations;
}

}  // namespace

FillOutputs::FillOutputs(const Analysis& analysis, const FillPlan& plan, const FillOptions& options,
                         execute::Executor& executor)
    : analysis_(analysis), plan_(plan), options_(options), executor_(executor), pattern_(analysis.names.text) {
  if (pattern_.empty())
    pattern_ = plan.by.empty() ? "{histogram}_{region}_{variation}" : "{histogram}_{region}_{group}_{variation}";
  if (options.output.empty() && options.plots.empty()) return;
  if (plan.groups.empty()) fail(ErrorCode::kBadRequest, "the cut rules out the labels of every file");
  output::OutputGuard guard(executor.snapshot());
  if (!options.plots.empty()) name_plots(guard);
  if (!options.output.empty()) {
    require_histogram_file(options.output, options.force, guard);
    if (is_root_histogram_file(options.output)) {
      with_error_context(analysis.names.origin, [&] { require_distinct_object_names(); });
    } else if (plan.regions_of_histograms.size() > 1 || plan.regions_of_histograms[0].size() > 1) {
      fail(ErrorCode::kBadRequest, "a picture shows one histogram in one region; --plots FOLDER draws them all");
    }
    file_.emplace(options.output, options.force, executor.workers());
  }
  if (!options.plots.empty())
    plotter_.emplace(std::min({plot_names_.size(), tasks::thread_count(executor.options()), kMaxPlotProcesses}),
                     executor.options());
}

std::string FillOutputs::object_name(const std::string& histogram, const std::string& region,
                                     const std::string& variation, const Labels& group) const {
  const auto value_of = [&](const std::string& field) {
    if (field == "histogram") return histogram;
    if (field == "region") return region;
    if (field == "variation") return variation;
    if (field == "group") return query::group_name(group, plan_.by);
    if (group.contains(field)) return query::group_name(group, {field});
    fail(ErrorCode::kBadRequest,
         "`names` has {{{}}}, and its fields are histogram, region, variation, group and the labels of `by`", field);
  };
  std::string name;
  std::optional<std::size_t> bracket;
  for (std::size_t at = 0; at < pattern_.size(); ++at) {
    const char c = pattern_[at];
    if (const std::size_t end = c == '{' ? pattern_.find('}', at) : std::string::npos; end != std::string::npos) {
      name += value_of(pattern_.substr(at + 1, end - at - 1));
      at = end;
    } else if (c == '[' && !bracket && pattern_.find(']', at) != std::string::npos) {
      bracket = name.size();
    } else if (c == ']' && bracket) {
      if (variation == "nominal") name.resize(*bracket);
      bracket.reset();
    } else if (std::isalnum(static_cast<unsigned char>(c)) != 0 ||
               std::string_view("_/.+-").find(c) != std::string_view::npos) {
      name += c;
    } else {
      fail(ErrorCode::kBadRequest,
           "`names` may have letters, digits, _ / . + -, {{fields}} and [parts for variations], but no '{}'", c);
    }
  }
  return name;
}

void FillOutputs::require_distinct_object_names() const {
  std::set<std::string> names;
  std::set<std::string> folders;
  const auto add = [&](const std::string& name) {
    if (name.empty() || ('/' + name + '/').find("//") != std::string::npos ||
        ('/' + name).find("/.") != std::string::npos)
      fail(ErrorCode::kBadRequest, "`names` gives '{}', a part of which is empty or starts with a dot", name);
    if (!names.insert(name).second)
      fail(ErrorCode::kBadRequest,
           "two histograms would be named {}; `names` must tell their regions, variations and groups apart", name);
    for (std::size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1))
      folders.insert(name.substr(0, end));
  };
  for (std::size_t i = 0; i < analysis_.histograms.size(); ++i) {
    for (const std::size_t region : plan_.regions_of_histograms[i]) {
      for (const Analysis::Variation& variation : plan_.sink.variations) {
        for (const Labels& group : plan_.groups)
          add(object_name(analysis_.histograms[i].name.text, plan_.regions[region].name, variation.name.text, group));
      }
    }
  }
  for (const std::string& folder : folders) {
    if (names.contains(folder)) fail(ErrorCode::kBadRequest, "`names` gives {} to a histogram and to a folder", folder);
  }
}

void FillOutputs::name_plots(output::OutputGuard& guard) {
  if (picture_format_of("plot." + options_.plot_format).empty())
    fail(ErrorCode::kBadRequest, "the format of plots is pdf, svg or png, and not '{}'", options_.plot_format);
  output::require_folder_name(options_.plots, "--plots");
  std::set<std::string> names;
  for (std::size_t i = 0; i < analysis_.histograms.size(); ++i) {
    for (const std::size_t region : plan_.regions_of_histograms[i]) {
      const std::string ending = analysis_.regions.empty() ? "" : "_" + plan_.regions[region].name;
      const std::string& name = plot_names_.emplace_back(
          fmt::format("{}{}.{}", analysis_.histograms[i].name.text, ending, options_.plot_format));
      if (!names.insert(name).second)
        fail(ErrorCode::kBadRequest, "two plots would be named {}; rename a histogram or a region", name);
      if (std::filesystem::exists(options_.plots))
        guard.check(std::filesystem::path(options_.plots) / name, options_.force);
    }
  }
}

PlotStyle FillOutputs::style_of(const Analysis::Histogram& histogram, const std::string& region, const Cut& cut) const {
  return {analysis_.title.empty() ? cut.text : analysis_.title,
          analysis_.regions.empty() ? "" : region,
          "Entries",
          options_.stack,
          options_.log || histogram.log,
          analysis_.legend,
          !analysis_.title.empty()};
}

void FillOutputs::draw_plots(const Filled& filled, const Cut& cut, const std::filesystem::path& folder) {
  const std::size_t in_group = filled.histograms.size() / filled.groups.size();
  std::vector<Plot> plots;
  for (std::size_t i = 0; i < analysis_.histograms.size(); ++i) {
    for (const std::size_t region : plan_.regions_of_histograms[i]) {
      Plot plot{
          {}, style_of(analysis_.histograms[i], plan_.regions[region].name, cut), lower_case(options_.plot_format)};
      for (std::size_t at = plots.size() * plan_.sink.variations.size(); at < filled.histograms.size(); at += in_group)
        plot.groups.push_back(&filled.histograms[at]);
      plots.push_back(std::move(plot));
    }
  }
  plotter_->draw(plots, [&](std::size_t i, std::string_view picture) {
    write_all(open_file(folder / plot_names_[i], O_WRONLY | O_CREAT), picture, plot_names_[i]);
  });
}

void FillOutputs::write(const Filled& filled, const Cut& cut) {
  if (file_) {
    const bool is_for_root = is_root_histogram_file(options_.output);
    for (const FilledHistogram& each : filled.histograms) {
      if (!is_for_root && each.variation != "nominal") continue;
      file_->add(each, object_name(each.name, each.region, each.variation, each.labels),
                 analysis_.regions.empty() ? cut.text : each.region, filled.is_weighted);
    }
    std::optional<tag_index::NewProvenance> provenance;
    if (is_for_root)
      provenance = skim::ResultHistory(executor_.dataset(), cut, "fill", operations_of(analysis_)).provenance();
    file_->write(style_of(analysis_.histograms[0], filled.histograms[0].region, cut), std::move(provenance));
  }
  if (plotter_) {
    make_folder(options_.plots);
    const ScratchFolder drafts(options_.plots);
    draw_plots(filled, cut, drafts.path());
    for (const std::string& name : plot_names_)
      output::publish_output(drafts.path() / name, std::filesystem::path(options_.plots) / name, options_.force);
  }
  if (file_) file_->publish();
}

}  // namespace skimdex::analysis
