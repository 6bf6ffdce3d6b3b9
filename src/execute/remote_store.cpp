#include "execute/remote_store.h"

#include "storage/fetched_blob.h"
#include "storage/memory_store.h"

namespace skimdex::execute {
namespace {

constexpr std::uint64_t kPieceBytes = 256 << 10;

class SharedBlob final : public storage::Blob {
 public:
  explicit SharedBlob(std::shared_ptr<const storage::Blob> blob) : blob_(std::move(blob)) {}

  [[nodiscard]] std::uint64_t size() const override { return blob_->size(); }
  [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
    return blob_->read(offset, size);
  }

 private:
  std::shared_ptr<const storage::Blob> blob_;
};

}  // namespace

std::unique_ptr<storage::Blob> RemoteStore::fetch(const std::string& name) const {
  ObjectCall::Answer first = remote_->ask(ObjectCall{name, {0, kPieceBytes}}, {});
  const auto read = [remote = remote_, name, start = std::move(first.bytes)](EntryRange bytes) {
    return bytes.end <= start.size() ? start.substr(bytes.begin, bytes.end - bytes.begin)
                                     : remote->ask(ObjectCall{name, bytes}, {}).bytes;
  };
  return storage::fetched_blob(first.object_bytes, kPieceBytes, ObjectCall::kMaxBytes, read);
}

std::unique_ptr<storage::Blob> RemoteStore::open(const std::string& name) const {
  if (name.starts_with("versions/")) return std::make_unique<storage::MemoryBlob>(version_);
  if (name.starts_with("segments/")) return fetch(name);
  std::unique_lock lock(mutex_);
  if (!manifest_objects_.contains(name)) {
    lock.unlock();
    std::shared_ptr<const storage::Blob> blob = fetch(name);
    lock.lock();
    manifest_objects_.try_emplace(name, std::move(blob));
  }
  return std::make_unique<SharedBlob>(manifest_objects_.at(name));
}

}  // namespace skimdex::execute
