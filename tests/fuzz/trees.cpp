#include "trees.h"

#include <TBranch.h>
#include <TTree.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <deque>
#include <set>

#include "rootio/skim/branch_form.h"

namespace skimdex::test {
namespace {

/// Larger baskets would take all the time.
constexpr int kMaxBasketBytes = 64 << 10;

std::vector<TBranch*> branches_with_baskets(TTree& tree) {
  std::vector<TBranch*> branches = rootio::all_branches(tree);
  std::erase_if(branches, [](TBranch* branch) {
    return branch->GetWriteBasket() == 0 || branch->GetBasketSeek(0) == 0 || branch->GetEntries() == 0 ||
           branch->GetTotBytes() / branch->GetWriteBasket() > kMaxBasketBytes;
  });
  return branches;
}

}  // namespace

const std::vector<FuzzedTree>& fuzzed_trees() {
  // Never freed, since ROOT closes its files at exit itself.
  static const std::vector<FuzzedTree>* const kTrees = [] {
    rootio::start_root();
    auto* trees = new std::vector<FuzzedTree>;
    static auto* const kCopies = new std::deque<Descriptor>;
    static auto* const kFiles = new std::deque<rootio::SourceFile>;
    const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator("trees"), {});
    for (const std::filesystem::path& path : paths) {
      const auto* bytes = &kCopies->emplace_back(static_cast<int>(::syscall(SYS_memfd_create, "tree", 0)));
      write_all(*bytes, read_file(path), path.native());
      try {
        auto* file = &kFiles->emplace_back(fmt::format("/proc/self/fd/{}", bytes->number()), nullptr);
        for (const std::string& tree : file->tree_paths()) {
          std::vector<TBranch*> branches =
              file->is_rntuple(tree) ? std::vector<TBranch*>() : branches_with_baskets(file->tree(tree));
          if (!branches.empty()) trees->push_back({bytes, file, tree, std::move(branches)});
        }
      } catch (const Error&) {
        continue;
      }
    }
    if (trees->empty()) fail(ErrorCode::kFailed, "the folder `trees` has no tree; `./dev fuzz` fills it");
    return trees;
  }();
  return *kTrees;
}

}  // namespace skimdex::test

// Starting ROOT resets the handlers of signals, so it must come before libFuzzer sets its own.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  std::ignore = skimdex::test::fuzzed_trees();
  return 0;
}
