#pragma once

#include <map>
#include <mutex>

#include "base/shared_bytes.h"
#include "storage/store.h"

namespace skimdex::storage {

class MemoryBlob final : public Blob {
 public:
  explicit MemoryBlob(SharedBytes content) : content_(std::move(content)) {}

  [[nodiscard]] std::uint64_t size() const override { return content_.bytes.size(); }
  [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
    return {content_.bytes.data() + offset, size};
  }

 private:
  SharedBytes content_;
};

/// Returns an upload that appends to `bytes`, which must outlive it.
std::unique_ptr<Upload> upload_to(std::string& bytes);

/// A store that only this process sees, and that ends with it.
class MemoryStore final : public Store {
 public:
  /// `address` only names the store in messages.
  explicit MemoryStore(std::string address) : address_(std::move(address)) {}

  /// Adds an object without copying it. Returns false if the name is taken.
  bool add(const std::string& name, const SharedBytes& content);

  [[nodiscard]] const std::string& address() const override { return address_; }
  [[nodiscard]] bool is_local() const override { return false; }
  [[nodiscard]] std::unique_ptr<Blob> open(const std::string& name) const override;
  [[nodiscard]] std::optional<StoredObject> describe(const std::string& name) const override;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override;
  [[nodiscard]] std::vector<StoredObject> describe_all(const std::string& folder) const override;
  std::unique_ptr<Upload> create(const std::string& name) override;
  void remove(const std::string& name) override;

 private:
  std::string address_;
  mutable std::mutex mutex_;
  std::map<std::string, SharedBytes> objects_;
};

}  // namespace skimdex::storage
