#include "pack/objects.h"

#include "base/checksum.h"
#include "base/fail.h"

namespace skimdex::pack {
namespace {

constexpr std::size_t kMaxOpenObjects = 8192;
constexpr std::uint64_t kMaxFetchedBytes = 128 << 20;
/// An estimate of the extra bytes that a remote read fetches, because it fetches whole blocks.
constexpr std::uint64_t kFetchOverheadBytes = 256 << 10;

void require_range(const storage::Blob& blob, const std::string& object, std::uint64_t offset, std::uint64_t size) {
  if (offset > blob.size() || size > blob.size() - offset) fail(ErrorCode::kDamaged, "{} is cut short", object);
}

}  // namespace

std::shared_ptr<const storage::Blob> PackObjects::open(const std::string& object, std::uint64_t bytes_to_read) const {
  std::unique_lock lock(mutex_);
  if (!store_->is_local()) fetched_bytes_ += bytes_to_read + kFetchOverheadBytes;
  if (open_.size() > kMaxOpenObjects || fetched_bytes_ > kMaxFetchedBytes) {
    open_.clear();
    fetched_bytes_ = 0;
  }
  if (const auto found = open_.find(object); found != open_.end()) return found->second;
  lock.unlock();
  const std::shared_ptr<const storage::Blob> blob = store_->open_for_copies(object);
  lock.lock();
  return open_[object] = blob;
}

PackObjects::Bytes PackObjects::read(const std::string& object, std::uint64_t offset, std::uint64_t size) const {
  std::shared_ptr<const storage::Blob> blob = open(object, size);
  require_range(*blob, object, offset, size);
  const std::string_view view = blob->read(offset, size);
  return {std::move(blob), view};
}

std::string_view PackObjects::copy(const std::string& object, CachedBlob& cached_blob, std::uint64_t offset,
                                   std::uint64_t size, const BufferProvider& get_buffer) const {
  const storage::Blob* blob = cached_blob;
  std::shared_ptr<const storage::Blob> opened;
  if (blob == nullptr) {
    opened = open(object, size);
    blob = opened.get();
    const std::scoped_lock lock(mutex_);
    if (store_->is_local() && pinned_.size() < kMaxOpenObjects) cached_blob = pinned_.emplace_back(opened).get();
  }
  require_range(*blob, object, offset, size);
  char* const buffer = get_buffer(size);
  blob->copy(offset, {buffer, size});
  return {buffer, size};
}

NewObjects::~NewObjects() {
  if (!is_kept_) discard_objects(store_, names_);
}

std::pair<std::string, std::unique_ptr<storage::Upload>> NewObjects::start(std::string_view folder,
                                                                           std::string_view suffix) {
  const auto now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch());
  std::string object = fmt::format("{}/{:016x}-{}{}", folder, now.count(), unique_name().substr(0, 16), suffix);
  std::unique_ptr<storage::Upload> upload = store_.create(object);
  return {std::move(object), std::move(upload)};
}

void NewObjects::publish(const std::string& object, storage::Upload& upload) {
  names_.push_back(object);
  if (upload.publish()) return;
  names_.pop_back();
  fail(ErrorCode::kFailed, "{}/{} exists already", store_.address(), object);
}

std::string NewObjects::write(std::string_view folder, std::string_view suffix,
                              std::initializer_list<std::string_view> parts) {
  const auto [object, upload] = start(folder, suffix);
  for (const std::string_view part : parts) upload->append(part);
  publish(object, *upload);
  return object;
}

void discard_objects(storage::Store& store, std::span<const std::string> objects) {
  try {
    for (const std::string& object : objects) store.remove(object);
  } catch (const Error&) {
    return;
  }
}

}  // namespace skimdex::pack
