#include "execute/remote.h"

#include "base/checksum.h"
#include "base/ranges.h"
#include "client/client.h"
#include "execute/open_dataset.h"
#include "execute/remote_store.h"
#include "execute/row_records.h"
#include "tag_index/layout.h"

namespace skimdex {

Remote Remote::at(const std::string& url, std::uint64_t version) {
  std::string_view rest = url;
  while (rest.ends_with('/')) rest.remove_suffix(1);
  const std::size_t slash = rest.rfind('/');
  if (slash == std::string_view::npos || slash <= url.find("//") + 1) {
    fail(ErrorCode::kBadRequest, "{0} names no dataset; write {0}/NAME. {0}/api/v1/datasets lists the names", rest);
  }
  if (rest.find_first_of("?#") != std::string_view::npos || rest.find("/api/v1/") != std::string_view::npos)
    fail(ErrorCode::kBadRequest, "a served dataset's address is http(s)://HOST/NAME, and not {}", url);
  return {std::make_shared<const Client>(std::string(rest.substr(0, slash))), url_decoded(rest.substr(slash + 1)),
          version, 0};
}

std::string Remote::url() const { return client_->server() + "/" + url_encoded(name_); }

void Remote::stream(const std::function<Call()>& call, const std::function<void(std::string_view)>& on_record,
                    const RunOptions& run) const {
  Envelope envelope{version_, mark_, run.cache.enabled};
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

Summary Remote::rows(RowsCall call, const RowVisitor& visitor, const RunOptions& run) const {
  RowsCall::Record last;
  const auto take = [&](std::string_view bytes) {
    last = decode<RowsCall::Record>(bytes);
    for (RowsCall::Batch& batch : last.batches) {
      visit_batch(last.names, batch, visitor);
      call.rows_had += batch.rows;
    }
  };
  stream([&] { return call; }, take, run);
  if (call.rows_had == 0) {
    RowsCall::Batch none{0, std::vector<RowsCall::Column>(last.names.size())};
    visit_batch(last.names, none, visitor);
  }
  return last.summary.value_or(Summary());
}

Summary Remote::matches(MatchCall call, const Snapshot& snapshot, const MatchVisitor& visitor,
                        const RunOptions& run) const {
  const std::vector<Extent>& extents = snapshot.manifest().extents;
  FileSplitter splitter(snapshot);
  Summary summary;
  Positions rows;
  const auto take = [&](std::string_view bytes) {
    auto record = decode<MatchCall::Record>(bytes);
    for (const MatchCall::Block& block : record.blocks) {
      const EntryRanges ranges = decode_ranges(block.packed_rows);
      require_ordered(ranges, kBlockRows);
      const std::uint64_t first = std::uint64_t{block.number} * kBlockRows;
      if (ranges.empty() || block.extent >= extents.size() ||
          first + ranges[0].begin < extents[block.extent].first_row ||
          first + ranges.back().end > extents[block.extent].first_row + extents[block.extent].rows) {
        fail(ErrorCode::kDamaged, "{} names events that it does not have", url());
      }
      rows.clear();
      for (const EntryRange& range : ranges) {
        for (std::uint64_t row = range.begin; row < range.end; ++row) rows.push_back(row);
      }
      splitter.split(extents[block.extent], block.number, rows, visitor);
      call.events_had += rows.size();
    }
    if (record.summary) summary = std::move(*record.summary);
  };
  stream([&] { return call; }, take, run);
  return summary;
}

std::uint64_t mark_of(const Snapshot& snapshot) { return checksum(encode(snapshot.manifest())) | 1; }

std::string read_object(const Store& store, const std::string& name) {
  const std::unique_ptr<Blob> blob = store.open(name);
  return std::string(blob->read(0, blob->size()));
}

void open_remote(Dataset::State& state, const Remote& unpinned, const Dataset::State* known, const RunOptions& run) {
  state.name = unpinned.url();
  const OpenCall::Answer opened = unpinned.ask(OpenCall{known != nullptr ? known->remote->mark() : 0}, run);
  if (known != nullptr && opened.manifest.empty() && opened.version == known->snapshot->version()) {
    state.snapshot = known->snapshot;
    state.remote = known->remote;
    return;
  }
  if (known != nullptr && opened.manifest.empty()) return open_remote(state, unpinned, nullptr, run);
  const auto store = std::make_shared<RemoteStore>(state.name, opened.manifest);
  state.snapshot = std::make_shared<const Snapshot>(store, opened.version);
  state.remote =
      std::make_shared<const Remote>(unpinned.client(), unpinned.name(), opened.version, mark_of(*state.snapshot));
  store->connect(state.remote, state.snapshot->manifest());
}

void require_ordered(const EntryRanges& ranges, std::uint64_t end) {
  std::uint64_t least = 0;
  for (const EntryRange& range : ranges) {
    if (range.begin < least || range.end <= range.begin || range.end > end)
      fail(ErrorCode::kBadRequest, "the range from {} to {} is out of order, or past {}", range.begin, range.end, end);
    least = range.end;
  }
}

}  // namespace skimdex
