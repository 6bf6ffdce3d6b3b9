#include "rootio/skim/branch_writer.h"

#include <RZip.h>
#include <TBasket.h>
#include <TBranch.h>
#include <TBranchElement.h>
#include <TBuffer.h>
#include <TLeafC.h>
#include <TLeafI.h>
#include <TTree.h>

#include "rootio/root_cursor.h"
#include "rootio/skim/entry_conversion.h"
#include "rootio/skim/pointer_scan.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

constexpr std::size_t kMaxBasketBytes = 4 << 20;

/// Sets fEntries directly, because TBranch::SetEntries() would also claim that baskets exist for those entries.
struct EntriesAccess : TBranch {
  static Long64_t& entries(TBranch& branch) { return branch.*(&EntriesAccess::fEntries); }
};

}  // namespace

BranchWriter::BranchWriter(TBranch& branch, OutputFile& output, ClassCatalog& catalog)
    : branch_(branch), output_(output), catalog_(catalog) {}
BranchWriter::BranchWriter(BranchWriter&&) noexcept = default;
BranchWriter::~BranchWriter() = default;

void BranchWriter::append(const cache::RawColumn& column) {
  for (std::size_t leaf = 0; leaf < column.maxima.size(); ++leaf) include_maximum(leaf, column.maxima[leaf]);
  if (column.entry_count == 0) return;
  if (column.origins.empty()) {
    append_plain(column);
    return;
  }
  Cursor in(bytes_of(column.bytes));
  for (std::size_t index = 0; index < column.entry_count; ++index) {
    const std::string_view raw_entry = in.take(column.size_of_entry(index));
    prepare(raw_entry.size());
    append_object(raw_entry, column.origins[index]);
  }
}

void BranchWriter::append_stored(TBasket& basket) {
  flush();
  take_root_error();
  const int written = basket.CopyTo(&output_.file());
  output_.check();
  if (written <= 0) fail(ErrorCode::kFailed, "cannot write branch {}: {}", branch_.GetName(), take_root_error());
  branch_.AddBasket(basket, /*ondisk=*/true, static_cast<Long64_t>(entries_));
  entries_ += basket.GetNevBuf();
  branch_.AddLastBasket(static_cast<Long64_t>(entries_));
}

void BranchWriter::append_plain(const cache::RawColumn& column) {
  Cursor in(bytes_of(column.bytes));
  if (!column.sizes.empty()) {
    for (const std::uint32_t size : column.sizes) {
      prepare(size);
      put(in.take(size));
    }
    return;
  }
  const std::size_t size = column.size_of_entry(0);
  for (std::size_t left = column.entry_count; left > 0;) {
    prepare(size);
    const std::size_t count = std::min(left, (kMaxBasketBytes - basket_bytes_) / std::max<std::size_t>(size, 1) + 1);
    TBuffer& buffer = *basket_->GetBufferRef();
    for (std::size_t index = 0; index < count; ++index) {
      basket_->Update(static_cast<int>(buffer.Length() + index * size));
    }
    const std::string_view bytes = in.take(count * size);
    buffer.WriteFastArray(bytes.data(), static_cast<Long64_t>(bytes.size()));
    basket_bytes_ += bytes.size();
    entries_ += count;
    left -= count;
  }
}

void BranchWriter::append_object(std::string_view raw_entry, std::uint32_t origin) {
  const EntryPointers pointers = scan_pointers(raw_entry, origin, catalog_);
  for (const std::string_view name : pointers.classes) catalog_.require_consistent(name, branch_.GetName());
  if (pointers.is_pinned) move_to(origin);
  const auto position = static_cast<std::uint32_t>(basket_->GetBufferRef()->Length());
  put(raw_entry);
  for (const std::uint32_t at : pointers.class_references) {
    char* reference = basket_->GetBufferRef()->Buffer() + position + at;
    store_big_endian(load_big_endian<std::uint32_t>(reference) - origin + position, reference);
  }
}

/// Pads the basket with zeros up to `position`. Readers find each entry by its offset, so they never see them.
void BranchWriter::move_to(std::uint32_t position) {
  const auto is_past = [&] { return std::cmp_greater(basket_->GetBufferRef()->Length(), position); };
  if (is_past()) {
    flush();
    open_basket(branch_.GetName(), branch_.GetTree()->GetName());
  }
  // Some writers make shorter keys than ROOT does, and no reader needs the names in a basket's key.
  if (is_past()) open_basket("", "");
  if (is_past() || branch_.GetEntryOffsetLen() == 0) {
    fail(ErrorCode::kUnsupported, "branch {} holds pointers that cannot be moved to another file", branch_.GetName());
  }
  TBuffer& buffer = *basket_->GetBufferRef();
  const Buffer<char> zeros(position - buffer.Length(), 0);
  buffer.WriteFastArray(zeros.data(), static_cast<Long64_t>(zeros.size()));
}

void BranchWriter::prepare(std::size_t entry_size) {
  const bool has_offsets = branch_.GetEntryOffsetLen() != 0;
  if (basket_ && basket_bytes_ < kMaxBasketBytes &&
      (has_offsets || std::cmp_equal(basket_->GetNevBufSize(), entry_size))) {
    return;
  }
  flush();
  open_basket(branch_.GetName(), branch_.GetTree()->GetName());
  if (!has_offsets) basket_->SetNevBufSize(static_cast<int>(entry_size));
}

void BranchWriter::open_basket(const char* name, const char* title) {
  basket_ = std::make_unique<TBasket>(name, title, &branch_);
  basket_bytes_ = 0;
}

void BranchWriter::put(std::string_view raw_entry) {
  TBuffer& buffer = *basket_->GetBufferRef();
  basket_->Update(buffer.Length());
  buffer.WriteFastArray(raw_entry.data(), static_cast<Long64_t>(raw_entry.size()));
  basket_bytes_ += raw_entry.size();
  ++entries_;
}

void BranchWriter::include_maximum(std::size_t leaf, std::int32_t maximum) {
  auto& target = static_cast<TLeaf&>(*branch_.GetListOfLeaves()->At(static_cast<int>(leaf)));
  if (maximum <= target.GetMaximum()) return;
  TLeafI range;
  range.SetMaximum(maximum);
  target.IncludeRange(&range);
  if (target.IsA() == TLeafC::Class()) target.SetLen(std::max(maximum, target.GetLenStatic()));
}

std::optional<CompressionRequest> BranchWriter::compression_request() {
  if (!basket_ || basket_->GetNevBuf() == 0 || branch_.GetCompressionLevel() <= 0) return std::nullopt;
  TBuffer& buffer = *basket_->GetBufferRef();
  const int entries_end = buffer.Length();
  // Append the offsets temporarily, as TBasket::WriteBuffer() will.
  if (const Int_t* offsets = basket_->GetEntryOffset()) buffer.WriteArray(offsets, basket_->GetNevBuf() + 1);
  const std::string_view plain(buffer.Buffer() + basket_->GetKeylen(), buffer.Length() - basket_->GetKeylen());
  buffer.SetBufferOffset(entries_end);
  if (plain.size() > kMAXZIPBUF) return std::nullopt;
  return CompressionRequest{plain, branch_.GetCompressionAlgorithm(), branch_.GetCompressionLevel()};
}

void BranchWriter::flush(const CompressedBasket* compressed) {
  const std::unique_ptr<TBasket> basket = std::move(basket_);
  if (!basket || basket->GetNevBuf() == 0) return;
  take_root_error();
  const CompressedBasket::Offer offer(compressed);
  const int written = basket->WriteBuffer();
  output_.check();
  if (written <= 0) fail(ErrorCode::kFailed, "cannot write branch {}: {}", branch_.GetName(), take_root_error());
  branch_.AddBasket(*basket, /*ondisk=*/true, static_cast<Long64_t>(entries_) - basket->GetNevBuf());
  branch_.AddLastBasket(static_cast<Long64_t>(entries_));
}

void BranchWriter::finish(std::uint64_t tree_entries) {
  flush();
  // The branch of a collection stores its lengths, so with no entries it was never filled.
  const auto* element = dynamic_cast<const TBranchElement*>(&branch_);
  const bool is_collection = element != nullptr && (element->GetType() == TBranchElement::kClonesNode ||
                                                    element->GetType() == TBranchElement::kSTLNode);
  const bool only_groups_others = entries_ == 0 && !is_collection && !branch_.GetListOfBranches()->IsEmpty();
  if (only_groups_others) EntriesAccess::entries(branch_) = static_cast<Long64_t>(tree_entries);
}

}  // namespace skimdex::rootio
