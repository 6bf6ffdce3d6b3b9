#pragma once

#include <memory>

#include "skimdex/analysis.h"
#include "skimdex/description.h"
#include "skimdex/rows.h"
#include "skimdex/skim.h"
#include "skimdex/tally.h"

/// Arrow's C stream interface, which <arrow/c/abi.h> defines.
struct ArrowArrayStream;

namespace skimdex {

struct OpenOptions {
  /// The tree of events, where ROOT files are opened in place of a dataset. If it is empty, the tree is found.
  std::string tree;
  /// The profile of such files; see IndexOptions.
  std::string profile;
  /// Each is NAME=EXPRESSION. Cuts and other expressions can use these names, and nothing is stored.
  std::vector<std::string> definitions;
  /// With "draw" or "rdataframe", expressions and these definitions mean what they do to TTree::Draw or RDataFrame.
  std::string dialect;
  /// Expressions can use the definitions, tables and regions of this analysis.
  Analysis analysis;
  /// Whether ROOT files that were never closed are read as far as they were saved; see IndexOptions.
  bool recover = false;
};

struct PickReport {
  /// The events that were found. Every copy of an id counts.
  std::uint64_t events = 0;
  /// The ids that no event has, in the order in which they were given.
  std::vector<std::string> not_found;
  /// Describes the output, if there is one.
  SkimReport skim;
};

/// Counts of distinct ids.
struct Comparison {
  std::uint64_t in_both = 0;
  std::uint64_t only_in_first = 0;
  std::uint64_t only_in_second = 0;
};

/// A sum is an integer if all its terms are, and 64 bits hold it.
using Total = std::variant<std::int64_t, std::uint64_t, double>;

enum class Presence { kInBoth, kOnlyInFirst, kOnlyInSecond };

/// Whether check() reads only the ends of each source, or verifies all its bytes.
enum class CheckDepth { kQuick, kAllBytes };

/// One version of a dataset. Copies share it, and are thread-safe. Every failure throws an Error.
///
/// An id is "EVENT", "RUN:EVENT" or "RUN:LUMI:EVENT", or a range such as "1:10-2:max". `columns` are expressions or
/// globs; none gives file, entry and the ids. A `weight` is an expression with one value an event, or empty.
class Dataset {
 public:
  /// `address` is a dataset's folder or URL, or that with "@VERSION". A ROOT file, glob, folder or "@list" is read
  /// directly.
  static Dataset open(const std::string& address, const OpenOptions& options = {}, const RunOptions& run = {});

  [[nodiscard]] std::uint64_t count(const Cut& cut = {}, const RunOptions& run = {}) const;
  /// Returns the number of rows. Memory does not grow with it.
  std::uint64_t select(const Cut& cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                       const RunOptions& run = {}) const;
  /// Writes the columns in their own types to a Parquet, Arrow or ROOT file, which appears whole or not at all. Returns
  /// the number of rows. A collection or an object gives a column for each member.
  std::uint64_t save(const Cut& cut, const std::vector<std::string>& columns, const SaveOptions& options,
                     const RunOptions& run = {}) const;
  /// Sets `stream` to give the same columns as record batches. It reads on a thread of its own, from its first batch
  /// until it is released, and that thread calls the callbacks of `run`.
  void to_arrow(const Cut& cut, const std::vector<std::string>& columns, ArrowArrayStream& stream,
                const RunOptions& run = {}) const;
  /// The output appears whole or not at all.
  SkimReport skim(const Cut& cut, const SkimOptions& options, const RunOptions& run = {}) const;
  /// Writes NAME.root for each cut into the folder `options.output`, which it makes, and fetches each event once.
  std::vector<SkimReport> skim_each(const std::vector<NamedCut>& cuts, const SkimOptions& options,
                                    const RunOptions& run = {}) const;
  /// Writes parts into the folder `options.output`. The same call finishes what an earlier one left.
  SplitReport skim_in_parts(const Cut& cut, const SkimOptions& options, const SplitOptions& split,
                            const RunOptions& run = {}) const;
  /// Brings the events that pass, and the side trees, into the cache.
  WarmReport warm(const Cut& cut, const WarmOptions& options = {}, const RunOptions& run = {}) const;

  PickReport pick(const std::vector<std::string>& ids, const std::vector<std::string>& columns,
                  const RowVisitor& visitor, const RunOptions& run = {}) const;
  PickReport pick(const std::vector<std::string>& ids, const SkimOptions& options, const RunOptions& run = {}) const;

  /// Gives a row for each passing event whose id another one has too. Returns the number of such ids.
  std::uint64_t duplicates(const Cut& cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                           const RunOptions& run = {}) const;
  /// Matches the ids of the events that pass here with those that pass in `second`.
  [[nodiscard]] Comparison compare(const Dataset& second, const Cut& cut = {}, const RunOptions& run = {}) const;
  /// Also gives the rows of one of the three sets. Those in both are this dataset's.
  Comparison compare(const Dataset& second, const Cut& cut, Presence shown, const std::vector<std::string>& columns,
                     const RowVisitor& visitor, const RunOptions& run = {}) const;

  /// Counts the events that are left after each step. This and the verbs below see only the events that pass `cut`.
  [[nodiscard]] CutFlow cutflow(const std::vector<std::string>& steps, const std::string& weight = {},
                                const Cut& cut = {}, const RunOptions& run = {}) const;
  /// Counts the events that pass each pair of `cuts`, which may be globs of branches.
  [[nodiscard]] Overlap overlap(const std::vector<std::string>& cuts, const std::string& weight = {},
                                const Cut& cut = {}, const RunOptions& run = {}) const;
  /// Returns the least and the greatest finite value, or nothing if there is none.
  [[nodiscard]] std::optional<ValueRange> range(const std::string& expression, const Cut& cut = {},
                                                const RunOptions& run = {}) const;
  /// Adds up the values that are not missing.
  [[nodiscard]] Total sum(const std::string& expression, const Cut& cut = {}, const RunOptions& run = {}) const;
  /// Every element of an array is an entry.
  Histogram histogram(const std::string& expression, const Cut& cut = {}, const HistogramOptions& options = {},
                      const RunOptions& run = {}) const;
  /// Fills every histogram of `analysis` in each of its regions, variations and groups, all in one pass.
  Filled fill(const Analysis& analysis, const Cut& cut = {}, const FillOptions& options = {},
              const RunOptions& run = {}) const;

  /// These give a result for each of groups(`by`, `cut`), all in one pass.
  [[nodiscard]] ByGroup<std::uint64_t> count_by(const std::vector<std::string>& by, const Cut& cut = {},
                                                const RunOptions& run = {}) const;
  [[nodiscard]] ByGroup<CutFlow> cutflow_by(const std::vector<std::string>& by, const std::vector<std::string>& steps,
                                            const std::string& weight = {}, const Cut& cut = {},
                                            const RunOptions& run = {}) const;
  [[nodiscard]] ByGroup<Overlap> overlap_by(const std::vector<std::string>& by, const std::vector<std::string>& cuts,
                                            const std::string& weight = {}, const Cut& cut = {},
                                            const RunOptions& run = {}) const;
  [[nodiscard]] ByGroup<std::optional<ValueRange>> range_by(const std::vector<std::string>& by,
                                                            const std::string& expression, const Cut& cut = {},
                                                            const RunOptions& run = {}) const;
  [[nodiscard]] ByGroup<Total> sum_by(const std::vector<std::string>& by, const std::string& expression,
                                      const Cut& cut = {}, const RunOptions& run = {}) const;
  /// All groups have the same edges, and an output file holds them all.
  std::vector<Histogram> histograms(const std::string& expression, const std::vector<std::string>& by,
                                    const Cut& cut = {}, const HistogramOptions& options = {},
                                    const RunOptions& run = {}) const;
  /// Returns the values that the labels `by` take together, sorted, except those that `cut` rules out.
  [[nodiscard]] std::vector<Labels> groups(const std::vector<std::string>& by, const Cut& cut = {}) const;

  /// Returns the lumi blocks in which some event passes.
  [[nodiscard]] LumiMask lumi_blocks(const Cut& cut = {}, const RunOptions& run = {}) const;
  /// Writes a ROOT file with the TEntryList `entries`, and returns its number of events.
  std::uint64_t save_entry_list(const Cut& cut, const std::string& output, bool force = false,
                                const RunOptions& run = {}) const;
  /// Writes a tag file of BESIII's software for each DST into the folder `output`, or for a single DST to `output` if
  /// that ends in `.root`. Returns their paths.
  std::vector<std::string> save_boss_tags(const Cut& cut, const std::string& output, bool force = false,
                                          const RunOptions& run = {}) const;

  /// Reads the whole index of this version, and looks at each source. Returns what is damaged, changed or gone.
  [[nodiscard]] std::vector<SkippedFile> check(const RunOptions& run = {}, CheckDepth depth = CheckDepth::kQuick) const;
  [[nodiscard]] Explanation explain(const Cut& cut, const RunOptions& run = {}) const;
  [[nodiscard]] DatasetInfo info() const;
  [[nodiscard]] std::vector<FileDescription> files() const;
  [[nodiscard]] std::vector<SampleDescription> samples() const;
  /// Returns the inputs that could not be read, and that answers leave out.
  [[nodiscard]] std::vector<SkippedFile> skipped() const;
  /// Returns 0 where files are read directly.
  [[nodiscard]] std::uint64_t version() const;

  struct State;

 private:
  explicit Dataset(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Reads the ids in a text file, or with "-" in the standard input. docs/bookkeeping.md lists the forms.
std::vector<std::string> read_id_list(const std::string& path);

}  // namespace skimdex
