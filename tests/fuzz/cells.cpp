// An input chooses a column and an entry of a real tree, and overwrites or cuts the cell that holds it. The decoder
// must refuse it, or give as many values as its lengths say. The scan for pointers, which skims run, gets the cell too.
#include <TBranch.h>
#include <TFile.h>
#include <TList.h>
#include <TTree.h>

#include <numeric>

#include "rootio/cached_events.h"
#include "rootio/skim/branch_form.h"
#include "rootio/skim/pointer_scan.h"
#include "rootio/tree_columns.h"
#include "rootio/tree_schema.h"
#include "trees.h"

namespace skimdex::test {
namespace {

constexpr std::uint64_t kMaxEntries = 8;

struct Subject {
  explicit Subject(const FuzzedTree& tree)
      : file(*tree.file),
        path(tree.path),
        branches(rootio::all_branches(file.tree(path))),
        baskets(file),
        schema(rootio::schema_of(file, file.tree(tree.path), baskets)),
        columns(rootio::open_tree_columns(file, tree.path)),
        catalog(classes) {
    catalog.enter_source(rootio::encode_streamer_infos(file.file()), tree.path);
  }

  rootio::SourceFile& file;
  std::string path;
  std::vector<TBranch*> branches;
  rootio::BasketReader baskets;
  rootio::TreeSchema schema;
  std::unique_ptr<ColumnSource> columns;
  TList classes;
  rootio::ClassCatalog catalog;
};

std::deque<Subject>& subjects() {
  static auto* const kAll = new std::deque<Subject>(fuzzed_trees().begin(), fuzzed_trees().end());
  return *kAll;
}

/// False if it is refused.
bool decodes(Subject& subject, std::size_t column, Choices& choices) try {
  const ColumnInfo& info = subject.schema.columns[column];
  TBranch& branch = *subject.schema.branches.at(subject.schema.origins[column].branch).branch;
  const std::uint64_t entry = choices.below(std::min(subject.columns->entries(), kMaxEntries));
  const rootio::Basket& stored = subject.baskets.basket_of(branch, entry);
  std::string_view whole = stored.raw_entries(entry, entry + 1);
  whole.remove_suffix(choices.byte() % 4 == 3 ? choices.below(whole.size() + 1) : 0);
  // On the heap and with no room to spare, so that ASan sees a read past its end.
  std::vector<char> cell(whole.begin(), whole.end());
  while (choices.has_more() && !cell.empty()) {
    const std::size_t place = choices.below(cell.size());
    cell[place] = static_cast<char>(choices.byte());
  }
  const std::uint32_t origin = stored.original_position(entry);
  for (const std::uint32_t at : rootio::scan_pointers(bytes_of(cell), origin, subject.catalog).class_references) {
    if (at + sizeof at > cell.size()) std::abort();
  }
  // The decoder gets the cell as if from the cache.
  const auto number = std::ranges::find(subject.branches, &branch) - subject.branches.begin();
  cache::RawChunk chunk{.entries = {{entry, entry + 1}}};
  cache::RawColumn& changed = chunk.columns.emplace_back(static_cast<std::uint32_t>(number));
  changed.entry_count = 1;
  changed.bytes.append(bytes_of(cell));
  changed.origins.push_back(origin);
  std::array<tasks::CachedEvents, 1> cached;
  cached[0].chunk = cache::compress_chunk(chunk);
  cached[0].entries = chunk.entries;
  rootio::CachedEvents events(subject.file, subject.path, cached);
  const ColumnRequest request{column, info.type == Type::kOpaque};
  const ColumnData data = subject.columns->read({&request, 1}, {{entry, entry + 1}}).at(0);
  const std::uint64_t expected =
      info.is_array ? std::accumulate(data.lengths.begin(), data.lengths.end(), std::uint64_t{0}) : 1;
  if (request.lengths_only) return true;
  if ((info.type == Type::kText ? data.texts.size() : data.bytes.size() / size_of(info.type)) != expected) std::abort();
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choices(data, size);
  Subject& subject = subjects()[choices.below(subjects().size())];
  if (subject.schema.columns.empty()) return 0;
  std::ignore = decodes(subject, choices.below(subject.schema.columns.size()), choices);
  return 0;
}

}  // namespace skimdex::test
