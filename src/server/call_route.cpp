// The routes of skimdex's own client.
#include "answers/answers.h"
#include "base/checksum.h"
#include "client/wire.h"
#include "server/routes.h"

namespace skimdex::server {
namespace {

using Clock = std::chrono::steady_clock;

/// A slower or larger answer is streamed as it grows. A failure is then sent as a record, and not as an HTTP status.
constexpr std::chrono::seconds kHeartbeatInterval{1};
constexpr std::uint64_t kMaxUnstreamedBytes = 64 << 10;
constexpr std::chrono::milliseconds kProgressInterval{250};

std::string payload_in(std::string_view body) {
  const std::string_view family = client::kCallMagic.substr(0, client::kCallMagic.size() - 1);
  if (!body.starts_with(family) || body.size() == family.size()) client::refuse_garbled();
  std::optional<std::string> payload;
  client::RecordParser(body.size())
      .add(body.substr(client::kCallMagic.size()),
           [&](client::RecordKind, std::string_view bytes) { payload = bytes; });
  if (!payload) client::refuse_garbled();
  if (!body.starts_with(client::kCallMagic))
    client::refuse(400, "protocol", "the server speaks {}, and the client does not; use one release of skimdex",
                   client::kCallMagic);
  return std::move(*payload);
}

/// Returns whether a call names its version, and asks for nothing that may have changed while an equal call has run.
bool is_fixed_by_version(const std::string& payload) try {
  const auto envelope = decode<execute::Envelope>(payload);
  return envelope.manifest_checksum != 0 && (std::holds_alternative<execute::PlanCall>(envelope.call) ||
                                             std::holds_alternative<execute::ExplainCall>(envelope.call));
} catch (const Error&) {
  return false;
}

void perform(RequestJob& job, DatasetChoice choice, const std::string& payload) {
  execute::Envelope envelope;
  try {
    envelope = decode<execute::Envelope>(payload);
  } catch (const Error& error) {
    fail(ErrorCode::kBadRequest, "the call cannot be read: {}", error.what());
  }
  RunOptions& run = job.run();
  run.cache.enabled &= envelope.uses_cache;
  run.on_notice = [&](std::string_view notice) {
    job.write(client::encode_wire_record(client::RecordKind::kNotice, notice));
  };
  run.on_progress = [&, last = Clock::now()](std::string_view stage, std::uint64_t done, std::uint64_t total) mutable {
    if (done < total && Clock::now() - last < kProgressInterval) return;
    last = Clock::now();
    job.write(client::encode_wire_record(client::RecordKind::kProgress,
                                         encode(client::ProgressRecord{std::string(stage), done, total})));
  };
  choice = {choice.name, envelope.version, envelope.manifest_checksum};
  // Chunks of events count twice, since they are also in the scratch files that they were fetched into.
  const std::uint64_t weight = std::holds_alternative<execute::EventCall>(envelope.call) ? 2 : 1;
  std::uint64_t records = 0;
  const answers::RecordSink sink = [&](std::string_view record, bool is_compressed) {
    job.write(client::encode_wire_record(client::RecordKind::kData, record, !is_compressed), weight);
    ++records;
  };
  const Dataset dataset = job.open(choice);
  answers::answer(dataset::opened(dataset), job.manifest_checksum(), envelope.call, sink, run);
  job.write(client::encode_wire_record(client::RecordKind::kEnd, encode(records)));
}

std::string failure_record(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return client::encode_wire_record(client::RecordKind::kFailure, encode(client::Fault::of(error)));
  }
}

}  // namespace

HttpResponse answer_call(Exchange& exchange) {
  Context& context = exchange.context;
  Gate& gate = exchange.route.path.ends_with("/events") ? context.transfers : context.queries;
  const std::string payload = payload_in(exchange.body);
  const auto start = [&] {
    return exchange.start(gate,
                          [choice = exchange.choice(), payload](RequestJob& own) { perform(own, choice, payload); });
  };
  const std::shared_ptr<RequestJob> job =
      is_fixed_by_version(payload)
          ? context.shared_jobs.join_or_start(digest(encode(exchange.choice().name) + payload), start).job
          : start();
  const RequestJob::HasLeft& has_left = exchange.request.has_left;
  const RequestJob::Status first = job->wait(has_left, kMaxUnstreamedBytes, kHeartbeatInterval);
  if (first.has_ended) job->finish(has_left);
  HttpResponse response{200, client::kCallContentType};
  if (first.has_ended && first.size <= kMaxUnstreamedBytes) {
    response.body = job->read(0);
    return response;
  }
  response.next_piece = [job, has_left, offset = std::uint64_t{0}, has_failed = false]() mutable {
    if (has_failed) std::rethrow_exception(job->failure());
    const RequestJob::Status status = job->wait(has_left, offset, kHeartbeatInterval);
    if (status.size > offset) {
      std::string piece = job->read(offset);
      offset += piece.size();
      return piece;
    }
    if (!status.has_ended)
      return client::encode_wire_record(client::RecordKind::kProgress, encode(client::ProgressRecord()));
    has_failed = job->failure() != nullptr;
    return has_failed ? failure_record(job->failure()) : "";
  };
  return response;
}

}  // namespace skimdex::server
