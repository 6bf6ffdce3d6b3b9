// Not for direct use. The Python package gives this file to ROOT's interpreter, so it needs no other part of skimdex.
#ifndef SKIMDEX_DETAIL_NAMELESS_FILE_H
#define SKIMDEX_DETAIL_NAMELESS_FILE_H

#include <TChain.h>
#include <TFile.h>
#include <TFriendElement.h>
#include <TKey.h>
#include <fnmatch.h>
#include <unistd.h>

#include <ROOT/RDataFrame.hxx>
#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace skimdex::detail {

/// A ROOT file that has been unlinked, so that no crash leaves it behind. It lasts as long as any copy of this object.
class NamelessFile {
 public:
  explicit NamelessFile(int descriptor)
      : keeper_(nullptr, [descriptor](void*) { ::close(descriptor); }),
        path_("/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(descriptor)) {}

  [[nodiscard]] bool has_ttree(const std::string& tree) const {
    const TDirectory::TContext keep_current_folder;
    return TFile(path_.c_str()).Get<TTree>(stored_trees(tree).front().c_str()) != nullptr;
  }

  /// Adds the tree that `chain` is named after. The chain must be destroyed before this object.
  void add_to(TChain& chain) const {
    for (const std::string& tree : stored_trees(chain.GetName()))
      chain.AddFile(path_.c_str(), TTree::kMaxEntries, tree.c_str());
    chain.GetEntries();
  }

  /// Returns a data frame of the tree. Every node that is derived from it keeps the file alive.
  [[nodiscard]] ROOT::RDF::RNode data_frame(const std::string& tree) const {
    const std::vector<std::string> trees = stored_trees(tree);
    const std::vector<std::string> files(trees.size(), path_);
    ROOT::RDF::Experimental::RDatasetSpec spec;
    spec.AddSample({"skimdex", trees, files});
    const TDirectory::TContext keep_current_folder;
    TFile file(path_.c_str());
    const auto* events = file.Get<TTree>(trees.front().c_str());
    const bool has_friends = events != nullptr && events->GetListOfFriends() != nullptr;
    if (has_friends) {
      for (const auto* other : ROOT::Detail::TRangeStaticCast<TFriendElement>(*events->GetListOfFriends())) {
        const std::string own = other->GetTreeName();
        std::vector<std::string> others{own};
        for (std::size_t i = 1; i < trees.size(); ++i)
          others.push_back(trees[i].substr(0, trees[i].rfind('/') + 1) + own.substr(own.rfind('/') + 1));
        spec.WithGlobalFriends(others, files, other->GetName());
      }
    }
    ROOT::RDataFrame frame =
        has_friends || trees.size() > 1 ? ROOT::RDataFrame(spec) : ROOT::RDataFrame(trees.front(), path_);
    return frame.Filter([keeper = keeper_] { return true; });
  }

 private:
  static void find_paths(TDirectory& folder, const std::string& prefix, const std::string& glob,
                         std::vector<std::string>& paths) {
    for (const TObject* key : *folder.GetListOfKeys()) {
      const std::string path = prefix + key->GetName();
      if (::fnmatch(glob.c_str(), path.c_str(), FNM_PATHNAME) == 0) paths.push_back(path);
      if (std::string(static_cast<const TKey*>(key)->GetClassName()).rfind("TDirectory", 0) == 0)
        find_paths(*folder.GetDirectory(key->GetName()), path + '/', glob, paths);
    }
  }

  /// Returns the trees that the glob of a tree in many folders matches, in their order, or else `tree` alone.
  [[nodiscard]] std::vector<std::string> stored_trees(const std::string& tree) const {
    const TDirectory::TContext keep_current_folder;
    TFile file(path_.c_str());
    std::vector<std::string> paths;
    find_paths(file, "", tree, paths);
    std::sort(paths.begin(), paths.end(),
              [](const std::string& a, const std::string& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; });
    return paths.empty() ? std::vector{tree} : paths;
  }

  std::shared_ptr<void> keeper_;
  std::string path_;
};

}  // namespace skimdex::detail

#endif
