#include "tag_index/pages.h"

#include "base/checksum.h"

namespace skimdex::tag_index {
namespace {

/// Pruning frees an object only when none of its pages is used, so a large commit writes several.
constexpr std::uint64_t kMaxPagesObjectBytes = 16 << 20;

constexpr std::size_t kMaxOpenObjects = 256;
/// A blob from a server keeps all that was read of it, so all blobs are closed after this many bytes.
constexpr std::uint64_t kMaxBytesHeld = 32 << 20;
constexpr std::uint64_t kMaxWindowBytes = 4 << 20;
/// Pages still follow each other if no more than this lies between them.
constexpr std::uint64_t kMaxGapBytes = 8 << 10;

}  // namespace

PageRef PageWriter::add(std::string_view page) {
  if (out_ && out_->size() >= kMaxPagesObjectBytes) finish();
  if (!out_) {
    object_ = checksum(unique_name()) | 1;
    out_.emplace(store_, pages_path(object_), kPagesMagic);
  }
  const Section section = out_->add(page);
  return {object_, section.offset, section.size, section.checksum};
}

void PageWriter::finish() {
  if (out_ && !out_->finish({})) fail(ErrorCode::kFailed, "{} has {} already", store_.address(), pages_path(object_));
  out_.reset();
}

void PageReader::require(const PageRef& page, bool holds, std::string_view what) const {
  if (holds) return;
  const std::string address = store_->address() + "/" + pages_path(page.object);
  throw PageError(damage_error(address, what), address);
}

std::shared_ptr<const storage::Blob> PageReader::open(std::uint64_t object) const {
  std::unique_lock lock(mutex_);
  if (objects_.size() >= kMaxOpenObjects || bytes_held_ >= kMaxBytesHeld) {
    objects_.clear();
    bytes_held_ = 0;
  }
  if (const auto found = objects_.find(object); found != objects_.end()) return found->second.blob;
  lock.unlock();
  std::shared_ptr<const storage::Blob> blob;
  try {
    blob = store_->open_for_small_reads(pages_path(object));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kFailed || !store_->is_local()) throw;
    throw PageError(error, store_->address() + "/" + pages_path(object));
  }
  lock.lock();
  return objects_.try_emplace(object, OpenObject{std::move(blob)}).first->second.blob;
}

EntryRange PageReader::window_around(const PageRef& page) const {
  const std::scoped_lock lock(mutex_);
  const auto found = objects_.find(page.object);
  if (found == objects_.end()) return {page.offset, page.offset + page.size};
  EntryRange& window = found->second.window;
  if (page.offset >= window.begin && page.offset + page.size <= window.end) return window;
  const bool follows = page.offset >= window.begin && page.offset <= window.end + kMaxGapBytes;
  const std::uint64_t size = follows ? std::min(2 * (window.end - window.begin), kMaxWindowBytes) : 0;
  window = {page.offset, std::min(page.offset + std::max(size, page.size), found->second.blob->size())};
  bytes_held_ += window.end - window.begin;
  return window;
}

std::string PageReader::read(const PageRef& page, Access access) const {
  const std::shared_ptr<const storage::Blob> blob = open(page.object);
  require(page, page.offset <= blob->size() && page.size <= blob->size() - page.offset, "it is cut short");
  if (access == Access::kInOrder && !store_->is_local()) {
    if (const EntryRange window = window_around(page); window.begin == page.offset)
      std::ignore = blob->read(window.begin, window.end - window.begin);
  }
  std::string bytes(blob->read(page.offset, page.size));
  require(page, !kVerifiesChecksums || checksum(bytes) == page.checksum, "a checksum does not match");
  return bytes;
}

}  // namespace skimdex::tag_index
