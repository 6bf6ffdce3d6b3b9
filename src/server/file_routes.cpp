// The route that gives a dataset's original files.
#include "base/checksum.h"
#include "execute/source_bytes.h"
#include "server/byte_ranges.h"
#include "server/routes.h"

namespace skimdex::server {
namespace {

/// Each piece that a site lacks costs a round trip.
constexpr std::uint64_t kPieceBytesAtSite = 2 << 20;

}  // namespace

HttpResponse answer_file(Exchange& exchange) {
  const std::uint64_t number = exchange.number("number");
  RangedFile file;
  const std::shared_ptr<RequestJob> job = exchange.start(exchange.context.transfers, [&](RequestJob& own) {
    const Dataset dataset = own.open(exchange.choice());
    const execute::OpenDataset& state = dataset::opened(dataset);
    const tag_index::FileRecord& record = execute::served_file(*state.snapshot, number);
    // For a site, looking takes a round trip. The blocks that it has are right for the version in any case.
    if (!state.remote || !is_amid_file(exchange.request)) state.require_unchanged({number}, own.run());
    file.size = record.source.stamp.size_bytes;
    file.etag = '"' + digest(record.source.identity + record.source.content + encode(record.source.stamp)) + '"';
    if (state.remote) file.piece_bytes = kPieceBytesAtSite;
    file.read = [dataset, number, &run = exchange.context.run](const std::vector<EntryRange>& ranges) {
      return execute::read_source_bytes(dataset::opened(dataset), number, ranges, run);
    };
  });
  job->finish();
  HttpResponse response = respond_with(std::move(file), exchange.request);
  describe_answer(response, job->version(), {});
  return response;
}

}  // namespace skimdex::server
