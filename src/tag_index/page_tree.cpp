#include "tag_index/page_tree.h"

#include "base/checksum.h"

namespace skimdex::tag_index {
namespace {

/// Each commit writes a leaf and the pages above it again, so pages are small.
constexpr std::size_t kItemsInLeaf = 32;
constexpr std::size_t kBranchesInPage = 16;
constexpr std::size_t kMaxKeptPages = 1024;

void step_over(const TreeEntry& entry, TreePlace& place) {
  place.events += entry.summary.events;
  place.blocks += entry.summary.blocks;
}

/// Returns whether the entries ascend from the branch's key, and add up to its counts without overflow.
bool adds_up(std::span<const TreeEntry> entries, const TreeEntry& branch) {
  const auto is_out_of_order = [](const TreeEntry& a, const TreeEntry& b) { return a.key >= b.key; };
  if (entries.empty() || entries[0].key != branch.key ||
      std::ranges::adjacent_find(entries, is_out_of_order) != entries.end())
    return false;
  return std::ranges::all_of(std::array{&Summary::items, &Summary::events, &Summary::blocks}, [&](auto count) {
    __uint128_t sum = 0;
    for (const TreeEntry& entry : entries) sum += entry.summary.*count;
    return sum == branch.summary.*count;
  });
}

}  // namespace

void Summary::add(const Summary& more) {
  if (items == 0) {
    *this = more;
    return;
  }
  items += more.items;
  events += more.events;
  blocks += more.blocks;
  bytes += more.bytes;
  if (settings != more.settings) settings = 0;
  if (schemas != more.schemas) {
    std::vector<std::uint32_t> both;
    std::ranges::set_union(schemas, more.schemas, std::back_inserter(both));
    schemas = std::move(both);
  }
  if (!std::ranges::equal(ids, more.ids, {}, &IdColumn::tag, &IdColumn::tag)) ids.clear();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ids[i].least = std::min(ids[i].least, more.ids[i].least);
    ids[i].greatest = std::max(ids[i].greatest, more.ids[i].greatest);
  }
}

struct PageTree::Page {
  /// Later formats share the pages of this one, so each page states its own.
  std::uint32_t format = kFormatVersion;
  /// It is 0 for a leaf.
  std::uint32_t height = 0;
  std::vector<TreeEntry> entries;

  SKIMDEX_FIELDS(format, height, entries)
};

std::shared_ptr<const PageTree::Page> PageTree::page_of(const TreeEntry& branch, std::uint32_t height_above) const {
  std::unique_lock lock(mutex_);
  if (const auto found = kept_.find(branch.value); found != kept_.end() && found->second->height < height_above)
    return found->second;
  lock.unlock();
  const auto ref = decode<PageRef>(branch.value);
  using enum PageReader::Access;
  auto page = std::make_shared<const Page>(decode<Page>(pages_.read(ref, height_above == 1 ? kInOrder : kScattered)));
  pages_.require(ref, page->format == kFormatVersion && page->height < height_above && adds_up(page->entries, branch),
                 "a page does not fit its place");
  lock.lock();
  if (kept_.size() >= kMaxKeptPages) kept_.clear();
  return kept_[branch.value] = std::move(page);
}

void PageTree::walk(const Test& is_wanted, const Visitor& visitor) const {
  if (root_.summary.items > 0 && is_wanted(root_, {})) walk_below(root_, {}, kMaxHeight, is_wanted, visitor);
}

void PageTree::walk(TreeKey first, TreeKey end, const Visitor& visitor) const {
  walk(
      [&](const TreeEntry& entry, const TreePlace& place) {
        return entry.key < end && (place.is_item ? entry.key >= first : place.next > first);
      },
      visitor);
}

void PageTree::walk_below(const TreeEntry& branch, TreePlace place, std::uint32_t height_above, const Test& is_wanted,
                          const Visitor& visitor) const {
  const std::shared_ptr<const Page> page = page_of(branch, height_above);
  const TreeKey end = place.next;
  place.is_item = page->height == 0;
  for (auto entry = page->entries.begin(); entry != page->entries.end(); step_over(*entry++, place)) {
    place.next = entry + 1 == page->entries.end() ? end : entry[1].key;
    if (!is_wanted(*entry, place)) continue;
    place.is_item ? visitor(*entry, place) : walk_below(*entry, place, page->height, is_wanted, visitor);
  }
}

std::optional<PageTree::Item> PageTree::last_where(const Test& test) const {
  TreePlace place;
  if (root_.summary.items == 0 || !test(root_, place)) return std::nullopt;
  for (std::shared_ptr<const Page> page = page_of(root_, kMaxHeight);;) {
    auto entry = page->entries.begin();
    for (TreePlace after = place; entry + 1 != page->entries.end(); ++entry, place = after) {
      step_over(*entry, after);
      if (!test(entry[1], after)) break;
    }
    if (page->height == 0) return Item{{page, &*entry}, place};
    page = page_of(*entry, page->height);
  }
}

void PageTree::write_pages(std::span<TreeEntry> entries, std::uint32_t height, bool grows_at_end, PageWriter& out,
                           std::vector<TreeEntry>& branches) {
  const std::size_t room = height == 0 ? kItemsInLeaf : kBranchesInPage;
  for (std::size_t pages = (entries.size() + room - 1) / room; pages > 0; --pages) {
    // Pages that will get no more entries are filled. Others are left room, by dividing the entries evenly.
    const std::size_t count = grows_at_end ? std::min(room, entries.size()) : entries.size() / pages;
    Page page{.height = height};
    TreeEntry& branch = branches.emplace_back(TreeEntry{entries[0].key});
    for (TreeEntry& entry : entries.first(count))
      branch.summary.add(page.entries.emplace_back(std::move(entry)).summary);
    branch.value = encode(out.add(encode(page)));
    entries = entries.subspan(count);
  }
}

std::vector<TreeEntry> PageTree::edited(const Page& page, std::span<TreeEdit> edits, PageWriter& out) const {
  std::vector<TreeEntry> entries;
  const auto take_edits_before = [&](TreeKey end) {
    const std::size_t count = std::ranges::lower_bound(edits, end, {}, &TreeEdit::key) - edits.begin();
    return std::exchange(edits, edits.subspan(count)).first(count);
  };
  if (page.height == 0) {
    const auto insert = [&](std::span<TreeEdit> some) {
      for (TreeEdit& edit : some) {
        if (edit.summary.items > 0) entries.push_back(std::move(edit));
      }
    };
    for (const TreeEntry& item : page.entries) {
      insert(take_edits_before(item.key));
      if (edits.empty() || edits[0].key != item.key) entries.push_back(item);
    }
    insert(edits);
    return entries;
  }
  for (auto branch = page.entries.begin(); branch != page.entries.end(); ++branch) {
    const std::span<TreeEdit> own = branch + 1 == page.entries.end() ? edits : take_edits_before(branch[1].key);
    if (own.empty()) {
      entries.push_back(*branch);
      continue;
    }
    const std::shared_ptr<const Page> child = page_of(*branch, page.height);
    const bool grows_at_end = own[0].key >= child->entries.back().key;
    std::vector<TreeEntry> below = edited(*child, own, out);
    if (below.size() == child->entries.size() && encode(below) == encode(child->entries)) {
      entries.push_back(*branch);
    } else {
      write_pages(below, child->height, grows_at_end, out, entries);
    }
  }
  return entries;
}

TreeEntry PageTree::with(std::vector<TreeEdit> edits, PageWriter& out) const {
  if (edits.empty()) return root_;
  if (!std::ranges::is_sorted(edits, {}, &TreeEdit::key)) std::ranges::stable_sort(edits, {}, &TreeEdit::key);
  const auto has_same_key = [](const TreeEdit& a, const TreeEdit& b) { return a.key == b.key; };
  edits.erase(edits.begin(), std::unique(edits.rbegin(), edits.rend(), has_same_key).base());

  const std::shared_ptr<const Page> top =
      root_.summary.items > 0 ? page_of(root_, kMaxHeight) : std::make_shared<Page>();
  const bool grows_at_end = top->entries.empty() || edits[0].key >= top->entries.back().key;
  std::vector<TreeEntry> entries = edited(*top, edits, out);
  if (entries.size() == top->entries.size() && encode(entries) == encode(top->entries)) return root_;
  // A single branch needs no page above it, but a single item needs its leaf.
  for (std::uint32_t height = top->height; entries.size() > (height == 0 ? 0 : 1); ++height) {
    std::vector<TreeEntry> branches;
    write_pages(entries, height, grows_at_end, out, branches);
    entries = std::move(branches);
  }
  return entries.empty() ? TreeEntry() : std::move(entries[0]);
}

}  // namespace skimdex::tag_index
