// The route that gives a dataset's original files.
#include "base/checksum.h"
#include "execute/source_bytes.h"
#include "server/byte_ranges.h"
#include "server/routes.h"

namespace skimdex::server {
namespace {

/// A caching server reads larger pieces, since each one that it lacks costs a round trip upstream.
constexpr std::uint64_t kUpstreamPieceBytes = 2 << 20;

}  // namespace

HttpResponse answer_file(Exchange& exchange) {
  const std::uint64_t number = exchange.number("number");
  RangedFile file;
  const std::shared_ptr<RequestJob> job = exchange.start(exchange.context.transfers, [&](RequestJob& own) {
    const Dataset dataset = own.open(exchange.choice());
    const execute::OpenDataset& state = dataset::opened(dataset);
    const tag_index::FileRecord& record = execute::served_file(*state.snapshot, number);
    // On a caching server, this check costs a round trip, and cached blocks are right for the version in any case.
    if (!state.remote || !is_follow_up_read(exchange.request)) state.require_unchanged({number}, own.run());
    file.size = record.source.stamp.size_bytes;
    file.etag = '"' + digest(record.source.identity + record.source.content + encode(record.source.stamp)) + '"';
    if (state.remote) file.piece_bytes = kUpstreamPieceBytes;
    file.read = [dataset, number, &run = exchange.context.run](const std::vector<EntryRange>& ranges) {
      return execute::read_source_bytes(dataset::opened(dataset), number, ranges, run);
    };
  });
  job->finish(exchange.request.has_left);
  HttpResponse response = respond_with(std::move(file), exchange.request);
  add_answer_headers(response, job->version(), {});
  return response;
}

}  // namespace skimdex::server
