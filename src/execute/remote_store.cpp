#include "execute/remote_store.h"

#include "storage/fetched_blob.h"

namespace skimdex::execute {
namespace {

constexpr std::uint64_t kPieceBytes = 256 << 10;

std::unique_ptr<storage::Blob> blob_of(std::string bytes) {
  const std::size_t size = bytes.size();
  return storage::fetched_blob(size, kPieceBytes, SegmentCall::kMaxBytes, [whole = std::move(bytes)](EntryRange range) {
    return whole.substr(range.begin, range.end - range.begin);
  });
}

}  // namespace

void RemoteStore::connect(std::shared_ptr<const Remote> remote, const tag_index::Manifest& manifest) {
  remote_ = std::move(remote);
  manifest_ = &manifest;
}

std::string RemoteStore::page(std::uint64_t number) const {
  const std::scoped_lock lock(mutex_);
  if (!pages_.contains(number)) {
    for (std::uint64_t next = number; std::string& bytes : remote_->ask(PagesCall{number}, {}))
      pages_[next++] = std::move(bytes);
  }
  return pages_[number];
}

std::unique_ptr<storage::Blob> RemoteStore::open(const std::string& name) const {
  if (name.starts_with("versions/")) return blob_of(manifest_object_);
  const std::string_view own_name = std::string_view(name).substr(name.find('/') + 1);
  if (const auto found = std::ranges::find(manifest_->file_pages, own_name);
      name == tag_index::file_page_path(std::string(own_name)) && found != manifest_->file_pages.end()) {
    return blob_of(page(found - manifest_->file_pages.begin()));
  }
  const auto found = std::ranges::find(manifest_->segments, own_name, &tag_index::SegmentInfo::name);
  if (found == manifest_->segments.end()) refuse_use();
  const auto number = static_cast<std::uint64_t>(found - manifest_->segments.begin());
  return storage::fetched_blob(
      found->size_bytes, kPieceBytes, SegmentCall::kMaxBytes,
      [remote = remote_, number](EntryRange bytes) { return remote->ask(SegmentCall{number, bytes}, {}); });
}

}  // namespace skimdex::execute
