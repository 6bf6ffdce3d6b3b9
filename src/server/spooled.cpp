// Answers that are worked out whole before they are sent. Equal requests share that work, and HTTP caches may keep it.
#include "base/checksum.h"
#include "server/routes.h"

namespace skimdex::server {
namespace {

/// Returns all that an answer depends on, but for the content of the dataset's version.
std::string key_of(const Exchange& exchange) { return digest(exchange.route.path + encode(exchange.values)); }

/// The tag is weak, since the last bits of a sum depend on the order in which threads finish.
std::string etag_of(const Exchange& exchange, std::uint64_t manifest_checksum) {
  return fmt::format("W/\"{}\"", digest(key_of(exchange) + encode(manifest_checksum)));
}

ServedDatasets::Version current_version(const Exchange& exchange) {
  RunOptions run = exchange.context.run;
  // The notices are kept with the version, and whoever opens it for an answer gives them.
  run.on_notice = nullptr;
  return exchange.context.datasets.find(exchange.choice(), run);
}

/// Returns the job of an equal request once it has ended, or null if it has read an older version than is now asked
/// for.
std::shared_ptr<RequestJob> follow(const Exchange& exchange, std::shared_ptr<RequestJob> job) {
  const ServedDatasets::Version current = current_version(exchange);
  job->wait(exchange.request.has_left);
  return job->manifest_checksum() == current.manifest_checksum ? std::move(job) : nullptr;
}

std::shared_ptr<RequestJob> ended_job(const Exchange& exchange, const RequestJob::Work& work) {
  Context& context = exchange.context;
  const auto start = [&] { return exchange.start(context.queries, work); };
  const std::string key = key_of(exchange);
  SharedJobs::Share share =
      exchange.route.is_fixed_by_version ? context.shared_jobs.join_or_start(key, start) : SharedJobs::Share{start()};
  if (share.has_joined) {
    if (std::shared_ptr<RequestJob> job = follow(exchange, std::move(share.job))) return job;
    share.job = start();
  }
  // The work refers to this request. So that stays, even without its client, for as long as others wait for the work.
  try {
    share.job->wait(
        [&] { return exchange.request.has_left() && context.shared_jobs.withdraw_if_alone(key, share.job); });
  } catch (const std::exception&) {
    share.job->stop();
    throw;
  }
  return share.job;
}

}  // namespace

HttpResponse spooled(Exchange& exchange, const char* content_type, const RequestJob::Work& work) {
  const bool has_etag = exchange.route.is_fixed_by_version && exchange.request.method != "POST";
  if (const std::string known = exchange.request.header("if-none-match"); has_etag && !known.empty()) {
    const ServedDatasets::Version current = current_version(exchange);
    if (const std::string etag = etag_of(exchange, current.manifest_checksum); known.find(etag) != std::string::npos)
      return {.status = 304, .headers = {{"ETag", etag}}};
  }
  const std::shared_ptr<RequestJob> job = ended_job(exchange, work);
  const std::uint64_t size = job->finish(exchange.request.has_left).size;
  HttpResponse response{200, content_type};
  response.body = job->read(0);
  response.headers = job->headers;
  add_answer_headers(response, job->version(), job->notices());
  if (has_etag) response.headers.emplace_back("ETag", etag_of(exchange, job->manifest_checksum()));
  if (response.body.size() == size) return response;
  response.body.clear();
  response.size = size;
  response.next_piece = [job, offset = std::uint64_t{0}]() mutable {
    std::string piece = job->read(offset);
    offset += piece.size();
    return piece;
  };
  return response;
}

}  // namespace skimdex::server
