#pragma once

#include "execute/remote.h"

namespace skimdex::execute {

/// The objects of one served version, for reading. A client needs pages of the manifest to place events and to plan a
/// skim. It reads segments only for the ids that `compare` and `--unique` match, and the tags of tag files.
class RemoteStore final : public storage::Store {
 public:
  /// `version` is the content of the version's own object.
  RemoteStore(std::shared_ptr<const Remote> remote, SharedBytes version)
      : address_(remote->url()), remote_(std::move(remote)), version_(std::move(version)) {}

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
  [[nodiscard]] std::unique_ptr<storage::Blob> fetch(const std::string& name) const;

  std::string address_;
  std::shared_ptr<const Remote> remote_;
  SharedBytes version_;
  mutable std::mutex mutex_;
  /// What has been read of the manifest is kept, so that a site asks its upstream for it once.
  mutable std::map<std::string, std::shared_ptr<const storage::Blob>> manifest_objects_;
};

}  // namespace skimdex::execute
