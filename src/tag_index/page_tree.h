// A B+ tree whose pages never change. A changed tree has new pages on the paths to its changes, and shares all others.
#pragma once

#include <functional>
#include <unordered_map>

#include "tag_index/pages.h"

namespace skimdex::tag_index {

struct TreeKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  SKIMDEX_FIELDS(high, low)
  auto operator<=>(const TreeKey&) const = default;
};

inline constexpr TreeKey kNoKey{UINT64_MAX, UINT64_MAX};

/// What an item holds, or all items below a page. It lets a reader skip pages, and count what it skips.
struct Summary {
  std::uint64_t items = 0;
  std::uint64_t events = 0;
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;
  /// The FileRecord::settings that all items have, or 0 if they differ.
  std::uint64_t settings = 0;
  /// The SchemaRow::id of the items, ascending.
  std::vector<std::uint32_t> schemas;
  /// The ranges of the items' ids. It is empty unless all have the same id columns.
  std::vector<IdColumn> ids;

  SKIMDEX_FIELDS(items, events, blocks, bytes, settings, schemas, ids)

  void add(const Summary& more);
};

/// An item of a leaf, or a branch: the first key and the summary of a page, whose encoded PageRef is the value.
struct TreeEntry {
  TreeKey key;
  Summary summary;
  std::string value;

  SKIMDEX_FIELDS(key, summary, value)
};

/// Where an entry stands in its tree.
struct TreePlace {
  /// The sums over all earlier items.
  std::uint64_t events = 0;
  std::uint64_t blocks = 0;
  /// The key of the item that follows all of the entry's.
  TreeKey next = kNoKey;
  bool is_item = false;
};

/// Sets an item, or deletes it if its summary counts no item.
using TreeEdit = TreeEntry;

/// Reads a tree, and keeps the pages that were last used. Thread-safe.
class PageTree {
 public:
  using Test = std::function<bool(const TreeEntry&, const TreePlace&)>;
  using Visitor = std::function<void(const TreeEntry&, const TreePlace&)>;

  struct Item {
    std::shared_ptr<const TreeEntry> entry;
    TreePlace place;
  };

  /// `pages` must outlive the tree. The root of an empty tree counts no item.
  PageTree(const PageReader& pages, TreeEntry root) : pages_(pages), root_(std::move(root)) {}

  [[nodiscard]] const TreeEntry& root() const { return root_; }

  /// Visits items in order. It leaves out each item, and all below each branch, that `is_wanted` rejects.
  void walk(const Test& is_wanted, const Visitor& visitor) const;
  /// Visits the items whose keys lie from `first` up to, and without, `end`.
  void walk(TreeKey first, TreeKey end, const Visitor& visitor) const;
  /// Returns the last item that passes. `test` must look only at where an entry starts, and fail for all that follow
  /// one for which it fails.
  [[nodiscard]] std::optional<Item> last_where(const Test& test) const;

  /// Writes the pages of a tree that has the edits, and returns its root. Of edits with one key, the last counts.
  [[nodiscard]] TreeEntry with(std::vector<TreeEdit> edits, PageWriter& out) const;

 private:
  struct Page;
  static constexpr std::uint32_t kMaxHeight = 32;

  /// The page must be lower than `height_above`.
  [[nodiscard]] std::shared_ptr<const Page> page_of(const TreeEntry& branch, std::uint32_t height_above) const;
  void walk_below(const TreeEntry& branch, TreePlace place, std::uint32_t height_above, const Test& is_wanted,
                  const Visitor& visitor) const;
  /// Returns the entries that `page` has after the edits, which may be too many for one page.
  std::vector<TreeEntry> edited(const Page& page, std::span<TreeEdit> edits, PageWriter& out) const;
  /// Writes the entries to as many pages as they need, and appends a branch for each to `branches`.
  static void write_pages(std::span<TreeEntry> entries, std::uint32_t height, bool grows_at_end, PageWriter& out,
                          std::vector<TreeEntry>& branches);

  const PageReader& pages_;
  TreeEntry root_;
  mutable std::mutex mutex_;
  /// The keys are the values of branches.
  mutable std::unordered_map<std::string, std::shared_ptr<const Page>> kept_;
};

}  // namespace skimdex::tag_index
