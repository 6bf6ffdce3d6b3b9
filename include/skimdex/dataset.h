#pragma once

#include <memory>

#include "skimdex/description.h"
#include "skimdex/rows.h"
#include "skimdex/skim.h"

namespace skimdex {

struct OpenOptions {
  /// The tree of events, where ROOT files are opened in place of a dataset. Empty finds it.
  std::string tree;
};

struct PickReport {
  /// Every copy of an id counts.
  std::uint64_t events = 0;
  /// In the order given.
  std::vector<std::string> not_found;
  /// Of the output, if there is one.
  SkimReport skim;
};

/// One version of a dataset. Copies share it, and are thread-safe. Every failure throws an Error.
///
/// A cut is a text in the language of docs/cuts.md; an empty one passes all events. An id is "EVENT", "RUN:EVENT" or
/// "RUN:LUMI:EVENT". `columns` are expressions or globs; none gives file, entry and the ids.
class Dataset {
 public:
  /// `address` is a dataset's folder, or that with "@VERSION". A ROOT file, glob, folder or "@list" is read directly.
  static Dataset open(const std::string& address, const OpenOptions& options = {}, const RunOptions& run = {});

  [[nodiscard]] std::uint64_t count(std::string_view cut = {}, const RunOptions& run = {}) const;
  /// Returns the number of rows. Memory does not grow with it.
  std::uint64_t select(std::string_view cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                       const RunOptions& run = {}) const;
  /// The output appears whole or not at all.
  SkimReport skim(std::string_view cut, const SkimOptions& options, const RunOptions& run = {}) const;
  /// Writes NAME.root for each cut into the folder `options.output`, which it makes, and fetches each event once.
  std::vector<SkimReport> skim_each(const std::vector<NamedCut>& cuts, const SkimOptions& options,
                                    const RunOptions& run = {}) const;
  /// Brings the events that pass, and the side trees, into the cache.
  WarmReport warm(std::string_view cut, const WarmOptions& options = {}, const RunOptions& run = {}) const;

  PickReport pick(const std::vector<std::string>& ids, const std::vector<std::string>& columns,
                  const RowVisitor& visitor, const RunOptions& run = {}) const;
  PickReport pick(const std::vector<std::string>& ids, const SkimOptions& options, const RunOptions& run = {}) const;

  [[nodiscard]] Explanation explain(std::string_view cut, const RunOptions& run = {}) const;
  [[nodiscard]] DatasetInfo info() const;
  [[nodiscard]] std::vector<FileDescription> files() const;
  /// The inputs that answers leave out.
  [[nodiscard]] std::vector<SkippedFile> skipped() const;
  /// 0 where files are read directly.
  [[nodiscard]] std::uint64_t version() const;

  struct State;

 private:
  explicit Dataset(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// The ids in a text file, or with "-" in the standard input; docs/commands.md lists the forms that it may have.
std::vector<std::string> read_id_list(const std::string& path);

}  // namespace skimdex
