#pragma once

#include "execute/remote.h"

namespace skimdex::execute {

/// The objects of one served version, for reading. A client needs the manifest and the file table to plan a skim.
/// It reads segments only for the ids that `compare` and `--unique` match, and the tags of tag files.
class RemoteStore final : public storage::Store {
 public:
  RemoteStore(std::string address, std::string manifest)
      : address_(std::move(address)), manifest_object_(std::move(manifest)) {}

  /// Until this is called, only the manifest opens. `manifest` must last as long as this store is used.
  void connect(std::shared_ptr<const Remote> remote, const tag_index::Manifest& manifest);

  [[nodiscard]] const std::string& address() const override { return address_; }
  [[nodiscard]] bool is_local() const override { return false; }
  [[nodiscard]] std::unique_ptr<storage::Blob> open(const std::string& name) const override;

  [[nodiscard]] std::optional<storage::StoredObject> describe(const std::string& /*name*/) const override {
    refuse_use();
  }
  [[nodiscard]] std::vector<std::string> list(const std::string& /*folder*/) const override { refuse_use(); }
  [[nodiscard]] std::vector<storage::StoredObject> describe_all(const std::string& /*folder*/) const override {
    refuse_use();
  }
  std::unique_ptr<storage::Upload> create(const std::string& /*name*/) override { refuse_use(); }
  void remove(const std::string& /*name*/) override { refuse_use(); }

 private:
  [[noreturn]] void refuse_use() const { fail(ErrorCode::kUnsupported, "{} can only be read", address_); }
  [[nodiscard]] std::string page(std::uint64_t number) const;

  std::string address_;
  std::string manifest_object_;
  std::shared_ptr<const Remote> remote_;
  const tag_index::Manifest* manifest_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::map<std::uint64_t, std::string> pages_;
};

}  // namespace skimdex::execute
