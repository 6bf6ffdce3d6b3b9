// Not for direct use. The Python package gives this file to ROOT's interpreter, so it needs no other part of skimdex.
#ifndef SKIMDEX_DETAIL_NAMELESS_FILE_H
#define SKIMDEX_DETAIL_NAMELESS_FILE_H

#include <TChain.h>
#include <TFile.h>
#include <TFriendElement.h>
#include <unistd.h>

#include <ROOT/RDataFrame.hxx>
#include <memory>
#include <string>

namespace skimdex::detail {

/// A ROOT file that has been unlinked, so that no crash leaves it behind. It lasts as long as any copy of this object.
class NamelessFile {
 public:
  explicit NamelessFile(int descriptor)
      : keeper_(nullptr, [descriptor](void*) { ::close(descriptor); }),
        path_("/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(descriptor)) {}

  [[nodiscard]] bool has_ttree(const std::string& tree) const {
    const TDirectory::TContext keep_current_folder;
    return TFile(path_.c_str()).Get<TTree>(tree.c_str()) != nullptr;
  }

  /// Adds the file to `chain`, which must be destroyed before this object.
  void add_to(TChain& chain) const { chain.AddFile(path_.c_str(), 0); }

  /// Returns a data frame of the tree. Every node that is derived from it keeps the file alive.
  [[nodiscard]] ROOT::RDF::RNode data_frame(const std::string& tree) const {
    ROOT::RDF::Experimental::RDatasetSpec spec;
    spec.AddSample({"skimdex", tree, path_});
    const TDirectory::TContext keep_current_folder;
    TFile file(path_.c_str());
    const auto* events = file.Get<TTree>(tree.c_str());
    if (events != nullptr && events->GetListOfFriends() != nullptr) {
      for (const auto* other : ROOT::Detail::TRangeStaticCast<TFriendElement>(*events->GetListOfFriends()))
        spec.WithGlobalFriends(other->GetTreeName(), path_, other->GetName());
    }
    const bool has_friends = events != nullptr && events->GetListOfFriends() != nullptr;
    ROOT::RDataFrame frame = has_friends ? ROOT::RDataFrame(spec) : ROOT::RDataFrame(tree, path_);
    return frame.Filter([keeper = keeper_] { return true; });
  }

 private:
  std::shared_ptr<void> keeper_;
  std::string path_;
};

}  // namespace skimdex::detail

#endif
