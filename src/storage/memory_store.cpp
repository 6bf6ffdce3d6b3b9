#include "storage/memory_store.h"

#include "base/fail.h"

namespace skimdex::storage {
namespace {

class UploadToString final : public Upload {
 public:
  explicit UploadToString(std::string& bytes) : bytes_(bytes) {}

  void append(std::string_view bytes) override { bytes_ += bytes; }
  bool publish() override { return true; }
  bool replace() override { return true; }

 private:
  std::string& bytes_;
};

class UploadToMemory final : public Upload {
 public:
  UploadToMemory(MemoryStore& store, std::string name) : store_(store), name_(std::move(name)) {}

  void append(std::string_view bytes) override { bytes_ += bytes; }
  bool publish() override { return store_.add(name_, aligned_copy(bytes_)); }
  bool replace() override {
    store_.remove(name_);
    return publish();
  }

 private:
  MemoryStore& store_;
  std::string name_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Upload> upload_to(std::string& bytes) { return std::make_unique<UploadToString>(bytes); }

bool MemoryStore::add(const std::string& name, const SharedBytes& content) {
  const std::scoped_lock lock(mutex_);
  return objects_.try_emplace(name, content).second;
}

std::unique_ptr<Blob> MemoryStore::open(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = objects_.find(name);
  if (found == objects_.end()) fail(ErrorCode::kFailed, "{} has no {}", address_, name);
  return std::make_unique<MemoryBlob>(found->second);
}

std::optional<StoredObject> MemoryStore::describe(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = objects_.find(name);
  if (found == objects_.end()) return std::nullopt;
  return StoredObject{name.substr(name.find('/') + 1), found->second.bytes.size()};
}

std::vector<std::string> MemoryStore::list(const std::string& folder) const {
  std::vector<std::string> names;
  for (StoredObject& object : describe_all(folder)) names.push_back(std::move(object.name));
  return names;
}

std::vector<StoredObject> MemoryStore::describe_all(const std::string& folder) const {
  const std::scoped_lock lock(mutex_);
  const std::string prefix = folder + '/';
  std::vector<StoredObject> all;
  for (auto at = objects_.lower_bound(prefix); at != objects_.end() && at->first.starts_with(prefix); ++at)
    all.push_back({at->first.substr(prefix.size()), at->second.bytes.size()});
  return all;
}

std::unique_ptr<Upload> MemoryStore::create(const std::string& name) {
  return std::make_unique<UploadToMemory>(*this, name);
}

void MemoryStore::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  objects_.erase(name);
}

}  // namespace skimdex::storage
