// An analysis is a set of histograms, with the selections, weights and variations to fill them under.
#pragma once

#include "skimdex/run_options.h"
#include "skimdex/tally.h"

namespace skimdex {

/// What an analysis file says; see docs/analysis.md. Only `histograms` is needed.
struct Analysis {
  /// An expression or a name. A plain text converts to one.
  struct Text {
    Text() = default;
    Text(std::string own, std::string where = {}) : text(std::move(own)), origin(std::move(where)) {}
    Text(const char* own) : text(own) {}

    std::string text;
    /// Where it was written, such as "a.yaml, line 7". Errors start with this.
    std::string origin;
  };

  struct Definition {
    std::string name;
    Text expression;
  };

  /// Expressions call it by its name, with a coordinate for each axis.
  struct Table {
    Text name;
    std::vector<std::vector<double>> edges;
    /// One for each bin, with the last axis running fastest. `errors` may be empty.
    std::vector<double> values;
    std::vector<double> errors;
    /// FILE.root:HISTOGRAM, from which read_tables() takes the three above.
    std::string source;
  };

  struct Region {
    Text name;
    /// Each is a cut of its own.
    std::vector<Text> steps;
  };

  struct Variation {
    Text name;
    /// Each names a column, a definition, a label or "weight".
    std::vector<Definition> replacements;
  };

  struct Axis {
    Text of;
    /// These two are as in HistogramOptions.
    std::uint64_t bins = 0;
    std::vector<double> edges;
    /// By default the expression, and the unit that the profile gives it.
    std::string label;
    std::string unit;
  };

  struct Histogram {
    Text name;
    /// One to three, with x first.
    std::vector<Axis> axes;
    /// It is filled in all regions if this is empty.
    std::vector<Text> regions;
    /// Multiplies the weight. It may have a value for each entry of an array.
    Text factor;
    /// Whether its plots have a log scale.
    bool log = false;
  };

  std::vector<Definition> definitions;
  std::vector<Table> tables;
  Text weight;
  std::vector<Region> regions;
  std::vector<Variation> variations;
  std::vector<Text> by;
  std::vector<Histogram> histograms;
  /// The pattern of the histograms' names in a ROOT file.
  Text names;
  /// What plots show above their frame.
  std::string title;
  /// What plots call the groups, by the values of their labels. It also orders the stack, from the top.
  std::vector<std::pair<std::string, std::string>> legend;
};

/// Reads an analysis file, and its tables. Their paths count from the file's folder.
Analysis read_analysis(const std::string& path, const RunOptions& run = {});
/// Parses the text of an analysis file, and opens no file. `origin` names the text in errors.
Analysis parse_analysis(const std::string& yaml, const std::string& origin = "the analysis");
/// Reads the tables that have only a source. Their paths count from `folder`.
void read_tables(Analysis& analysis, const std::string& folder, const RunOptions& run = {});

struct FillOptions {
  /// If not empty, a `.root` file to write. One histogram in one region may also go to a `.pdf`, `.svg` or `.png`.
  std::string output;
  /// If not empty, a folder for a plot of each histogram in each region.
  std::string plots;
  /// "pdf", "svg" or "png".
  std::string plot_format = "pdf";
  /// Whether plots stack the simulated groups under the data, or draw an outline for each group.
  bool stack = true;
  /// Whether all plots have a log scale.
  bool log = false;
  bool force = false;
};

/// One histogram in one region, variation and group.
struct FilledHistogram {
  struct Axis {
    std::string expression;
    std::string label;
    std::string unit;
    /// A bin holds its lower edge, and not its upper.
    std::vector<double> edges;
    bool has_equal_bins = false;
  };

  std::string name;
  std::string region;
  std::string variation;
  Labels labels;
  /// Whether plots take its group for simulation, and so stack it.
  bool is_simulated = false;
  std::vector<Axis> axes;
  /// Each axis has its underflow first and its overflow last. The last axis runs fastest.
  std::vector<Tally> cells;
  Tally not_a_number;
};

/// The cut flow of one region in one group, with no variation. A step's weights are NaN if one of its events has none.
struct RegionFlow {
  std::string region;
  Labels labels;
  std::vector<std::string> steps;
  CutFlow flow;
};

struct Filled {
  /// Throws if there is no such histogram. With no regions the region is "all".
  [[nodiscard]] const FilledHistogram& at(const std::string& name, const std::string& region = "all",
                                          const std::string& variation = "nominal", const Labels& labels = {}) const;

  std::vector<Labels> groups;
  /// Both are in the order of `groups`, and then in that of the analysis.
  std::vector<FilledHistogram> histograms;
  std::vector<RegionFlow> cutflows;
  bool is_weighted = false;
};

}  // namespace skimdex
