#include "rootio/basket_reader.h"

#include <TBasket.h>
#include <TBranch.h>
#include <TBuffer.h>
#include <TLeafC.h>
#include <TLeafElement.h>

#include <algorithm>
#include <unordered_map>

#include "rootio/cached_events.h"
#include "rootio/decompressor.h"
#include "rootio/root_cursor.h"

namespace skimdex::rootio {
namespace {

constexpr std::size_t kKeptBytesBudget = std::size_t{128} << 20;
/// With this I/O feature, a basket stores entry sizes instead of offsets, or nothing if a counter gives the sizes.
constexpr std::uint8_t kGeneratedOffsets = 1;

TLeaf* only_leaf(TBranch& branch) {
  TObjArray& leaves = *branch.GetListOfLeaves();
  return leaves.GetEntriesFast() == 1 ? static_cast<TLeaf*>(leaves.UncheckedAt(0)) : nullptr;
}

/// A basket together with the memory that it points into.
struct LoadedBasket {
  TBranch* branch = nullptr;
  Basket basket;
  Buffer<char> bytes;
  Buffer<std::uint32_t> offsets;
  Buffer<std::uint32_t> displacements;

  [[nodiscard]] std::size_t entries() const { return basket.end_entry - basket.first_entry; }
  [[nodiscard]] bool holds(const TBranch& wanted, std::uint64_t entry) const {
    return branch == &wanted && entry >= basket.first_entry && entry < basket.end_entry;
  }

  /// Reads a table that follows the entries. It holds a count, a number for each entry, and usually a spare number.
  void read_table(RootCursor& in, Buffer<std::uint32_t>& table) const {
    const std::size_t count = in.number<std::uint32_t>();
    require_intact(count >= entries(), "its table of offsets is too short");
    const char* stored = in.take(4 * count).data();
    std::uint32_t* out = table.extend(entries());
    for (std::size_t i = 0, end = entries(); i < end; ++i) out[i] = load_big_endian<std::uint32_t>(stored + 4 * i);
  }

  /// Makes ROOT's offsets relative to the first entry, and appends the end of the last entry.
  void rebase_offsets() {
    const std::uint32_t key_size = basket.key_size;
    for (std::uint32_t& offset : offsets) offset -= key_size;
    offsets.push_back(static_cast<std::uint32_t>(basket.bytes.size()));
  }

  void finish() {
    if (offsets.empty()) {
      basket.entry_size = static_cast<std::uint32_t>(basket.bytes.size() / entries());
      require_intact(basket.entry_size * entries() == basket.bytes.size(), "its size does not fit its entries");
    } else {
      require_intact(offsets[0] == 0 && offsets.back() == basket.bytes.size() && std::ranges::is_sorted(offsets),
                     "its offsets are out of order");
    }
    basket.offsets = offsets;
    basket.displacements = displacements;
  }
};

}  // namespace

struct BasketReader::State {
  SourceFile& file;
  Decompressor decompressor;
  Buffer<char> record;
  LoadedBasket current;
  std::unordered_map<const TBranch*, LoadedBasket> kept;
  std::size_t kept_bytes = 0;
  std::uint64_t bytes_read = 0;
  /// Reads the counters of arrays whose baskets store no offsets.
  std::unique_ptr<BasketReader> counter_reader;

  void load(TBranch& branch, std::uint64_t entry) {
    current.branch = nullptr;
    current.basket = {};
    current.offsets.clear();
    current.displacements.clear();

    const int last = branch.GetWriteBasket();
    const Long64_t* firsts = branch.GetBasketEntry();
    require_intact(firsts != nullptr && last >= 0 && last < branch.GetMaxBaskets(), "the branch lists no baskets");
    const auto index = static_cast<int>(std::upper_bound(firsts, firsts + last + 1, Long64_t(entry)) - firsts) - 1;
    require_intact(index >= 0, "no basket holds it");
    current.basket.first_entry = firsts[index];
    current.basket.end_entry = index < last ? firsts[index + 1] : branch.GetEntryNumber();
    require_intact(entry >= current.basket.first_entry && entry < current.basket.end_entry, "no basket holds it");

    if (branch.GetBasketSeek(index) != 0) {
      load_record(branch.GetBasketSeek(index), branch.GetBasketBytes()[index]);
    } else {
      load_embedded(branch, index);
    }
    if (current.offsets.empty()) derive_offsets(branch);
    current.finish();
    current.branch = &branch;
  }

  void load_record(std::uint64_t position, int size) {
    require_intact(size > 0 && std::cmp_less(size, file.source().stamp.size_bytes), "its size is impossible");
    record.resize(size);
    file.read_at(position, record);
    bytes_read += size;

    RootCursor in(bytes_of(record));
    const KeyHeader key(in);
    require_intact(key.record_size == record.size() && in.text() == "TBasket", "its key is not that of this basket");
    in.text();   // branch
    in.text();   // tree
    in.take(6);  // version, buffer size
    const std::uint8_t features = in.number<std::int32_t>() < 0 ? in.number<std::uint8_t>() : 0;
    require_intact(features <= kGeneratedOffsets, "it uses an unknown I/O feature");
    require_intact(in.number<std::uint32_t>() == current.entries(), "it has the wrong number of entries");
    const std::size_t entries_end = in.number<std::uint32_t>();
    require_intact(key.key_size > record.size() - in.rest().size() && key.key_size <= record.size() &&
                       entries_end >= key.key_size && entries_end - key.key_size <= key.object_size,
                   "its key gives impossible sizes");

    std::string_view content = bytes_of(record).substr(key.key_size);
    if (content.size() == key.object_size) {
      current.bytes.swap(record);
    } else {
      decompressor.decompress(content, key.object_size, current.bytes);
      content = bytes_of(current.bytes);
    }
    RootCursor body(content);
    current.basket.key_size = key.key_size;
    current.basket.bytes = body.take(entries_end - key.key_size);
    if (body.at_end()) return;

    current.read_table(body, current.offsets);
    if (features == kGeneratedOffsets) {
      current.offsets[0] = key.key_size;
      for (std::size_t i = 1; i < current.offsets.size(); ++i) current.offsets[i] += current.offsets[i - 1];
    }
    current.rebase_offsets();
    if (!body.at_end()) current.read_table(body, current.displacements);
  }

  /// A basket that was still being filled when the tree was written is part of the tree's own record.
  void load_embedded(TBranch& branch, int index) {
    TObjArray& baskets = *branch.GetListOfBaskets();
    auto* basket = index < baskets.GetSize() ? static_cast<TBasket*>(baskets.UncheckedAt(index)) : nullptr;
    require_intact(basket != nullptr && basket->GetBufferRef() != nullptr, "it was never written");
    require_intact(std::cmp_equal(basket->GetNevBuf(), current.entries()), "it has the wrong number of entries");
    const TBuffer& buffer = *basket->GetBufferRef();
    const int key_size = basket->GetKeylen();
    require_intact(key_size >= 0 && key_size <= basket->GetLast() && basket->GetLast() <= buffer.BufferSize(),
                   "its key gives impossible sizes");
    current.basket.key_size = key_size;
    current.basket.bytes = {buffer.Buffer() + key_size, buffer.Buffer() + basket->GetLast()};

    // ROOT would generate these offsets from the counter's current entry, which is not this basket's.
    TLeaf* leaf = only_leaf(branch);
    const bool is_generated = branch.GetIOFeatures().Test(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
    if (is_generated && leaf != nullptr && leaf->CanGenerateOffsetArray()) return;
    if (const int* offsets = basket->GetEntryOffset()) {
      std::copy_n(offsets, current.entries(), current.offsets.extend(current.entries()));
      current.rebase_offsets();
    }
    if (const int* moved = basket->GetDisplacement()) {
      std::copy_n(moved, current.entries(), current.displacements.extend(current.entries()));
    }
  }

  /// Computes the offsets for a basket that stores none, if the sizes of its entries vary.
  void derive_offsets(TBranch& branch) {
    TLeaf* leaf = only_leaf(branch);
    if (leaf == nullptr) return;
    const std::string_view bytes = current.basket.bytes;
    if (leaf->IsA() == TLeafC::Class() && !bytes.empty()) {
      RootCursor in(bytes);
      current.offsets.push_back(0);
      for (std::size_t i = 0; i < current.entries(); ++i) {
        in.text();
        current.offsets.push_back(static_cast<std::uint32_t>(bytes.size() - in.rest().size()));
      }
    } else if (leaf->GetLeafCount() != nullptr && leaf->GetLeafCount()->GetBranch() != &branch && !bytes.empty()) {
      derive_offsets_from_counter(*leaf);
    }
  }

  void derive_offsets_from_counter(TLeaf& leaf) {
    TLeaf& counter = *leaf.GetLeafCount();
    const bool is_member = counter.IsA() == TLeafElement::Class();
    if (!counter_reader) counter_reader = std::make_unique<BasketReader>(file);
    std::uint64_t total = 0;
    current.offsets.push_back(0);
    for (std::uint64_t entry = current.basket.first_entry; entry < current.basket.end_entry; ++entry) {
      RootCursor in(counter_reader->basket_of(*counter.GetBranch(), entry).raw_entries(entry, entry + 1));
      in.take(is_member ? 0 : counter.GetOffset());
      std::uint64_t count = 0;
      for (const char byte : in.take(is_member ? 4 : counter.GetLenType())) count = count << 8 | std::uint8_t(byte);
      total += count;
      require_intact(count <= current.basket.bytes.size() && total <= current.basket.bytes.size(),
                     "its counter is too large");
      current.offsets.push_back(static_cast<std::uint32_t>(total));
    }
    // A counted class member has one extra byte in each entry. The stored width of a value follows from the total.
    const std::size_t header = is_member && counter.GetBranch()->GetListOfBranches()->IsEmpty() ? 1 : 0;
    const std::size_t width = total == 0 ? 0 : (current.basket.bytes.size() - header * current.entries()) / total;
    for (std::size_t i = 0; i < current.offsets.size(); ++i) {
      current.offsets[i] = static_cast<std::uint32_t>(current.offsets[i] * width + i * header);
    }
  }
};

BasketReader::BasketReader(SourceFile& file) : state_(std::make_unique<State>(file)) {}
BasketReader::~BasketReader() = default;

const Basket& BasketReader::basket_of(TBranch& branch, std::uint64_t entry) {
  State& state = *state_;
  if (state.current.holds(branch, entry)) return state.current.basket;
  CachedEvents* events = state.file.cached_events();
  if (const Basket* cached = events != nullptr ? events->basket_of(branch, entry) : nullptr) return *cached;
  if (auto kept = state.kept.extract(&branch)) {
    state.kept_bytes -= kept.mapped().bytes.size();
    state.current = std::move(kept.mapped());
    if (state.current.holds(branch, entry)) return state.current.basket;
  }
  if (*branch.GetFileName() != '\0') {
    fail(ErrorCode::kUnsupported, "branch {} is stored in another file, {}", branch.GetName(), branch.GetFileName());
  }
  state.file.send_heartbeat();
  try {
    state.load(branch, entry);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    fail(ErrorCode::kDamaged, "the basket of branch {} for entry {} is damaged: {}", branch.GetName(), entry,
         error.what());
  }
  return state.current.basket;
}

void BasketReader::keep_for_later() {
  State& state = *state_;
  const TBranch* branch = state.current.branch;
  if (branch == nullptr || state.kept_bytes + state.current.bytes.size() > kKeptBytesBudget) return;
  state.kept_bytes += state.current.bytes.size();
  state.kept[branch] = std::exchange(state.current, {});
}

std::uint64_t BasketReader::bytes_read() const { return state_->bytes_read; }

}  // namespace skimdex::rootio
