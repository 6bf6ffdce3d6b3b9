// A selection as a TChain or an RDataFrame, for programs and macros that have ROOT. The events come through the event
// cache, and are stored in TMPDIR while in use. `branches` are globs of the branches to keep; an empty list keeps all.
#pragma once

#include <fcntl.h>

#include <cstring>
#include <filesystem>

#include "skimdex/dataset.h"
#include "skimdex/detail/nameless_file.h"

#ifdef __CLING__
R__LOAD_LIBRARY(libskimdex)
#endif

namespace skimdex {
namespace detail {

inline NamelessFile nameless_skim(const Dataset& dataset, const Cut& cut, const std::vector<std::string>& branches,
                                  const RunOptions& run) {
  std::string folder = std::filesystem::temp_directory_path() / "skimdex-XXXXXX";
  const auto fail = [&] { throw Error(ErrorCode::kFailed, "cannot use " + folder + ": " + std::strerror(errno)); };
  if (::mkdtemp(folder.data()) == nullptr) fail();
  const std::shared_ptr<void> remover(nullptr, [&](void*) {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  });
  SkimOptions options;
  options.output = folder + "/events.root";
  options.branches = branches;
  dataset.skim(cut, options, run);
  const int descriptor = ::open(options.output.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail();
  return NamelessFile(descriptor);
}

}  // namespace detail

/// A TChain of only the events that pass the cut. The constructor throws an Error on failure, and for an RNTuple.
class Chain : public TChain {
 public:
  Chain(const Dataset& dataset, const Cut& cut, const std::vector<std::string>& branches = {},
        const RunOptions& run = {})
      : TChain(dataset.info().tree.path.c_str()), file_(detail::nameless_skim(dataset, cut, branches, run)) {
    if (!file_.has_ttree(TChain::GetName()))
      throw skimdex::Error(ErrorCode::kBadRequest, "no TChain reads an RNTuple; use skimdex::data_frame");
    file_.add_to(*this);
  }
  Chain(const std::string& dataset, const Cut& cut, const std::vector<std::string>& branches = {})
      : Chain(Dataset::open(dataset), cut, branches) {}

 private:
  detail::NamelessFile file_;
};

/// Returns an RDataFrame of only the events that pass the cut. Unlike Chain, it also works for RNTuples.
inline ROOT::RDF::RNode data_frame(const Dataset& dataset, const Cut& cut,
                                   const std::vector<std::string>& branches = {}, const RunOptions& run = {}) {
  return detail::nameless_skim(dataset, cut, branches, run).data_frame(dataset.info().tree.path);
}

inline ROOT::RDF::RNode data_frame(const std::string& dataset, const Cut& cut,
                                   const std::vector<std::string>& branches = {}) {
  return data_frame(Dataset::open(dataset), cut, branches);
}

}  // namespace skimdex
