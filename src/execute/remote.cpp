#include "execute/remote.h"

#include "client/client.h"
#include "execute/remote_store.h"
#include "storage/memory_store.h"

namespace skimdex::execute {

Remote Remote::at(const std::string& url, std::uint64_t version) {
  std::string_view rest = url;
  while (rest.ends_with('/')) rest.remove_suffix(1);
  const std::size_t slash = rest.rfind('/');
  if (slash == std::string_view::npos || slash <= url.find("//") + 1) {
    fail(ErrorCode::kBadRequest, "{0} names no dataset; write {0}/NAME. {0}/api/v1/datasets lists the names", rest);
  }
  if (rest.find_first_of("?#") != std::string_view::npos || rest.find("/api/v1/") != std::string_view::npos)
    fail(ErrorCode::kBadRequest, "a served dataset's address is http(s)://HOST/NAME, and not {}", url);
  return {std::make_shared<const client::Client>(std::string(rest.substr(0, slash))),
          net::url_decoded(rest.substr(slash + 1)), version, 0};
}

std::string Remote::url() const { return client_->server() + "/" + net::url_encoded(name_); }

void Remote::stream(const std::function<Call()>& call, const std::function<void(std::string_view)>& on_record,
                    const RunOptions& run) const {
  Envelope envelope{version_, manifest_checksum_, run.cache.enabled};
  envelope.call = call();
  bool is_first = true;
  const auto request = [&] {
    if (!std::exchange(is_first, false)) envelope.call = call();
    return encode(envelope);
  };
  client_->call(name_, std::holds_alternative<EventCall>(envelope.call) ? "events" : "call", request, on_record, run);
}

std::string Remote::single_answer(const Call& call, const RunOptions& run) const {
  std::string answer;
  stream([&] { return call; }, [&](std::string_view record) { answer = record; }, run);
  return answer;
}

std::string read_object(const storage::Store& store, const std::string& name) {
  const std::unique_ptr<storage::Blob> blob = store.open(name);
  return std::string(blob->read(0, blob->size()));
}

OpenDataset open_remote(const Remote& unpinned, const OpenDataset* known, const RunOptions& run) {
  const OpenCall::Answer opened =
      unpinned.ask(OpenCall{known != nullptr ? known->remote->manifest_checksum() : 0}, run);
  if (known != nullptr && opened.manifest.empty())
    return opened.version == known->snapshot->version() ? *known : open_remote(unpinned, nullptr, run);
  OpenDataset dataset{unpinned.url()};
  const SharedBytes version = aligned_copy(opened.manifest);
  const tag_index::ObjectReader object(dataset.name, std::make_unique<storage::MemoryBlob>(version),
                                       tag_index::kManifestMagic);
  dataset.remote = std::make_shared<const Remote>(unpinned.client(), unpinned.name(), opened.version,
                                                  tag_index::checksum_of_version(object));
  dataset.snapshot = std::make_shared<const tag_index::Snapshot>(std::make_shared<RemoteStore>(dataset.remote, version),
                                                                 opened.version);
  return dataset;
}

void require_ordered(const EntryRanges& ranges, std::uint64_t end) {
  std::uint64_t least = 0;
  for (const EntryRange& range : ranges) {
    if (range.begin < least || range.end <= range.begin || range.end > end)
      fail(ErrorCode::kBadRequest, "the range from {} to {} is out of order, or past {}", range.begin, range.end, end);
    least = range.end;
  }
}

}  // namespace skimdex::execute
