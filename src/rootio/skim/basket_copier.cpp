#include "rootio/skim/basket_copier.h"

#include <TBasket.h>
#include <TBranch.h>
#include <TFile.h>
#include <TTree.h>

namespace skimdex::rootio {
namespace {

/// Only a key above this version has room for a position beyond 2 GB.
constexpr int kLastNarrowKeyVersion = 1000;

}  // namespace

BasketCopier::BasketCopier(ChunkReader& source, TTree& tree, std::span<TBranch* const> branches,
                           std::span<BranchWriter* const> writers)
    : source_(source), tree_(tree), branches_(branches), writers_(writers), basket_(std::make_unique<TBasket>()) {
  // No entries, but the greatest counts and lengths of the source.
  for (std::size_t i = 0; i < branches.size(); ++i) writers[i]->append(source.read_branch(*branches[i], {}));
}

BasketCopier::~BasketCopier() = default;

bool BasketCopier::stores_alike(TBranch& branch, const TBranch& target) const {
  // uproot compresses as its file says, and leaves 0 in each branch.
  const int compression = branch.GetCompressionLevel() > 0 ? branch.GetCompressionSettings()
                                                           : source_.file().file().GetCompressionSettings();
  return compression == target.GetCompressionSettings() && *branch.GetFileName() == '\0' &&
         (branch.GetEntryOffsetLen() == 0) == (target.GetEntryOffsetLen() == 0) &&
         !branch.GetIOFeatures().Test(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
}

std::uint64_t BasketCopier::copy_basket(TBranch& branch, BranchWriter& writer, std::uint64_t next, std::uint64_t end) {
  const int last = branch.GetWriteBasket();
  const Long64_t* firsts = branch.GetBasketEntry();
  const auto index = static_cast<int>(std::upper_bound(firsts, firsts + last + 1, Long64_t(next)) - firsts) - 1;
  if (index < 0) fail(ErrorCode::kDamaged, "no basket of branch {} holds entry {}", branch.GetName(), next);
  const std::uint64_t basket_end = index < last ? firsts[index + 1] : branch.GetEntryNumber();
  if (std::cmp_equal(firsts[index], next) && basket_end <= end && branch.GetBasketSeek(index) != 0 &&
      stores_alike(branch, writer.branch())) {
    SourceFile& file = source_.file();
    const bool is_checked = file.has_all_checksums();
    if (!is_checked) source_.baskets().basket_of(branch, next);
    file.send_heartbeat();
    const int size = branch.GetBasketBytes()[index];
    if (basket_->LoadBasketBuffers(branch.GetBasketSeek(index), size, &file.file(), &tree_) != 0 ||
        basket_->GetNbytes() != size || std::cmp_not_equal(basket_->GetNevBuf(), basket_end - next))
      fail(ErrorCode::kDamaged, "the basket of branch {} for entry {} is damaged", branch.GetName(), next);
    if (basket_->GetVersion() > kLastNarrowKeyVersion) {
      writer.append_stored(*basket_);
      bytes_copied_ += is_checked ? size : 0;
      return basket_end;
    }
  }
  writer.append(source_.read_branch(branch, {{next, std::min(basket_end, end)}}));
  return std::min(basket_end, end);
}

void BasketCopier::copy(EntryRange run, const std::function<void(std::uint64_t)>& on_cluster) {
  // A basket may reach beyond its cluster, so a branch may be ahead.
  std::vector<std::uint64_t> nexts(branches_.size(), run.begin);
  for (std::uint64_t begin = run.begin; begin < run.end;) {
    const std::uint64_t end = std::min(run.end, cluster_of(tree_, begin).end);
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      TBranch& branch = *branches_[i];
      if (stored_entries(branch) == 0) continue;
      while (nexts[i] < end) nexts[i] = copy_basket(branch, *writers_[i], nexts[i], run.end);
    }
    on_cluster(end - std::exchange(begin, end));
  }
}

}  // namespace skimdex::rootio
