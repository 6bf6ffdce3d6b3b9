#include "pack/member_file.h"

#include "base/checksum.h"

namespace skimdex::pack {
namespace {

class MemberFile final : public net::RemoteFile {
 public:
  MemberFile(std::shared_ptr<Pack::State> pack, std::string name) : pack_(std::move(pack)), name_(std::move(name)) {
    pack_->with_view([&](const PackView& view) { locate(view); });
    set_stamp(data_.size, encode(data_.crc));
  }

  std::string read(EntryRange range) override {
    std::string bytes = pack_->with_view([&](const PackView& view) {
      if (view.commit() != commit_) locate_again(view);
      const bool is_cheap = data_.is_in_container && (pack_->store->is_local() || data_.size <= kPackPieceBytes);
      if (is_cheap && checked_bytes_ == 0) verify(view.objects().read(data_.object, data_.offset, data_.size).view);
      return std::string(view.objects().read(data_.object, data_.offset + range.begin, range.end - range.begin).view);
    });
    if (range.begin == checked_bytes_) verify(bytes);
    return bytes;
  }

 private:
  void locate(const PackView& view) {
    const std::optional<MemberPlace> place = view.find(MemberKey::of(name_));
    if (!place || place->kind() == MemberKind::kRemoved) throw net::FileMissing();
    data_ = view.locate(*place, name_);
    commit_ = view.commit();
  }

  void locate_again(const PackView& view) {
    const MemberData before = data_;
    locate(view);
    if (data_.size == before.size && data_.crc == before.crc) return;
    data_ = before;
    commit_ = 0;
    fail(ErrorCode::kSourceChanged, "it was replaced while it was read");
  }

  void verify(std::string_view next_bytes) {
    const std::uint32_t crc = crc_of(next_bytes, crc_);
    if (checked_bytes_ + next_bytes.size() == data_.size && crc != data_.crc)
      fail(ErrorCode::kDamaged, "it is damaged in {}: its checksum is wrong", data_.object);
    crc_ = crc;
    checked_bytes_ += next_bytes.size();
  }

  std::shared_ptr<Pack::State> pack_;
  std::string name_;
  std::uint64_t commit_ = 0;
  MemberData data_;
  std::uint64_t checked_bytes_ = 0;
  std::uint32_t crc_ = 0;
};

/// Opens a pack's latest state. The last remote pack is reused, since consecutive files often share its fetched data.
std::shared_ptr<Pack::State> latest_state(const std::string& store) {
  std::shared_ptr<Pack::State> state = Pack::State::open(store, {.enabled = false});
  if (state->store->is_local()) return state;
  static std::mutex mutex;
  static std::pair<std::string, std::shared_ptr<Pack::State>> last;
  std::string key = encode(store) + state->view->manifest().stored();
  const std::scoped_lock lock(mutex);
  if (last.first != key) last = {std::move(key), std::move(state)};
  return last.second;
}

}  // namespace

std::unique_ptr<net::RemoteFile> open_member_file(std::shared_ptr<Pack::State> pack, std::string name) {
  return std::make_unique<MemberFile>(std::move(pack), std::move(name));
}

void require_indexable(const net::PackedAddress& place) {
  if (net::is_url(place.store)) fail(ErrorCode::kBadRequest, "a served pack cannot be indexed; index it where it lies");
}

std::unique_ptr<net::RemoteFile> open_packed_file(const std::string& address) {
  const net::PackedAddress place = net::PackedAddress::of(address);
  require_indexable(place);
  std::shared_ptr<Pack::State> state;
  try {
    state = latest_state(place.store);
  } catch (const NoPack&) {
    throw net::FileMissing();
  }
  return open_member_file(std::move(state), place.name);
}

}  // namespace skimdex::pack
