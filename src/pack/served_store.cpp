#include "pack/served_store.h"

#include "base/text.h"
#include "client/client.h"
#include "pack/objects.h"
#include "storage/fetched_blob.h"

namespace skimdex::pack {
namespace {

/// The size of one page of a look-up table.
constexpr std::uint64_t kServedPieceBytes = 4 << 10;

class ServedStore final : public storage::Store {
 public:
  explicit ServedStore(const std::string& url) : address_(url.substr(0, url.find_last_not_of('/') + 1)) {
    const std::size_t slash = address_.rfind('/');
    if (address_ == net::server_of(address_)) fail(ErrorCode::kBadRequest, "name a pack, as in {}/NAME", address_);
    client_ = std::make_shared<const client::Client>(address_.substr(0, slash));
    objects_ = fmt::format("/api/v1/packs/{}/objects/", net::url_encoded(net::url_decoded(address_.substr(slash + 1))));
  }

  [[nodiscard]] const std::string& address() const override { return address_; }
  [[nodiscard]] bool is_local() const override { return false; }

  [[nodiscard]] std::unique_ptr<storage::Blob> open(const std::string& name) const override {
    const std::string path = objects_ + name;
    const net::RangeAnswer start = client_->get_part(path, {0, kServedPieceBytes});
    return storage::fetched_blob(start.file_bytes, kServedPieceBytes, kPackPieceBytes,
                                 [client = client_, path, first = start.bytes](EntryRange range) {
                                   return range.end <= first.size() ? first : client->get_part(path, range).bytes;
                                 });
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    const std::string text = client_->get(objects_ + folder, {});
    std::vector<std::string> names;
    for (const std::string_view line : text_lines(text, address_)) {
      if (!line.empty()) names.emplace_back(line);
    }
    return names;
  }

  [[nodiscard]] std::optional<storage::StoredObject> describe(const std::string& /*name*/) const override {
    refuse_change();
  }
  [[nodiscard]] std::vector<storage::StoredObject> describe_all(const std::string& /*folder*/) const override {
    refuse_change();
  }
  std::unique_ptr<storage::Upload> create(const std::string& /*name*/) override { refuse_change(); }
  void remove(const std::string& /*name*/) override { refuse_change(); }

 private:
  [[noreturn]] void refuse_change() const { fail(ErrorCode::kBadRequest, "{} can only be read", address_); }

  std::string address_;
  std::shared_ptr<const client::Client> client_;
  std::string objects_;
};

}  // namespace

std::unique_ptr<storage::Store> open_served_store(const std::string& url) { return std::make_unique<ServedStore>(url); }

}  // namespace skimdex::pack
