// The live sources, which receive events from a TCP socket or an MQTT topic.
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "base/report.h"
#include "base/text.h"
#include "pipeline/event_journal.h"
#include "pipeline/lossy_queue.h"
#include "pipeline/record_source.h"
#include "pipeline/sockets.h"
#include "records/json.h"
#include "records/mqtt_client.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kDefaultQueueRecords = 10'000;
constexpr std::uint64_t kDefaultJournalBytes = 4'000'000'000;
constexpr std::size_t kMaxSenders = 256;
/// How long a stopping source keeps reading data that has already been sent.
constexpr std::chrono::seconds kDrainTimeout{1};

struct LiveSettings {
  records::Endpoint endpoint;
  RecordSettings records;
  bool is_lossy = false;
  std::optional<std::uint64_t> queue;
  std::uint64_t journal_bytes = kDefaultJournalBytes;
  bool is_public = false;
  bool connects = false;
  /// The run ends after this many senders have connected and disconnected.
  std::optional<std::uint64_t> senders;
  std::string session;
};

class LiveSource : public RecordSource {
 public:
  LiveSource(const LiveSettings& settings, const SourceRequest& request) : RecordSource(settings.records, request) {
    if (settings.is_lossy) {
      received_ = &queue_.emplace(settings.queue.value_or(kDefaultQueueRecords));
    } else {
      const EventJournal::Limits limits{settings.journal_bytes, settings.queue.value_or(UINT64_MAX)};
      received_ = &journal_.emplace(*request.state, limits, request.run);
    }
  }

  EventJournal* journal() final { return journal_ ? &*journal_ : nullptr; }

  bool next(records::EventBatch& batch, bool is_stopping) override {
    if (is_stopping) stop_receiving();
    return received_->take(batch);
  }

  void finish(PipelineReport& report, bool has_ended) override {
    RecordSource::finish(report, has_ended);
    if (queue_) report.dropped = queue_->dropped();
  }

 protected:
  /// Stops the receiving thread. An implementation must see to it that close() is called.
  virtual void stop_receiving() = 0;
  /// These two functions forward to RecordQueue::add() and RecordQueue::close().
  bool deliver(std::vector<records::RawRecord> records) { return received_->add(std::move(records)); }
  void close(const std::exception_ptr& failure = nullptr) { received_->close(failure); }

 private:
  /// Exactly one of `journal_` and `queue_` is set, and `received_` points to it.
  std::optional<EventJournal> journal_;
  std::optional<LossyQueue> queue_;
  RecordQueue* received_;
};

class TcpSource final : public LiveSource {
 public:
  TcpSource(const LiveSettings& settings, const SourceRequest& request)
      : LiveSource(settings, request), run_(request.run), endpoint_(settings.endpoint), max_senders_(settings.senders) {
    if (settings.connects) {
      add_sender(connect_to(endpoint_));
      max_senders_ = 1;
    } else {
      listener_ = listen_at(endpoint_, settings.is_public);
      notify(request.run, "listening at tcp://{}", endpoint_.host_and_port());
    }
    thread_ = std::thread([this] {
      try {
        receive();
        close();
      } catch (const std::exception&) {
        close(std::current_exception());
      }
    });
  }

  ~TcpSource() override {
    is_stopping_ = true;
    close();
    thread_.join();
  }

 private:
  struct Sender {
    Descriptor socket;
    std::string name;
    records::Splitter splitter;
  };

  void stop_receiving() override { is_stopping_ = true; }

  void add_sender(Descriptor socket) {
    const std::string name = fmt::format("sender {} at {}", ++senders_so_far_, endpoint_.host_and_port());
    senders_.push_back({std::move(socket), name, records::Splitter(name, std::nullopt)});
  }

  static bool is_whole_event(const records::RawRecord& last) {
    return last.fault.empty() && records::json_items(last.bytes, 0);
  }

  /// Reads and queues what the sender has sent. Returns false once its connection should be dropped.
  bool read_from(Sender& sender, bool is_last) {
    const ssize_t got = is_last ? 0 : ::read(sender.socket.number(), block_.data(), block_.size());
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) return true;
    std::vector<records::RawRecord> records;
    bool is_valid = true;
    try {
      got > 0 ? sender.splitter.feed({block_.data(), static_cast<std::size_t>(got)}, records)
              : sender.splitter.finish(records);
    } catch (const Error&) {
      is_valid = false;
      records.push_back({std::make_shared<const records::RecordOrigin>(records::RecordOrigin{sender.name}), 0, "",
                         "it sends neither JSON Lines in UTF-8 nor a stream"});
    }
    if (is_last && is_valid && !records.empty() && !is_whole_event(records.back())) {
      records.pop_back();
      notify(run_, "the run ended amid an event of {}, which is left out", sender.name);
    }
    return deliver(std::move(records)) && got > 0 && is_valid && !sender.splitter.is_lost();
  }

  void receive() {
    auto end = std::chrono::steady_clock::time_point::max();
    while ((senders_so_far_ != max_senders_ || !senders_.empty()) && std::chrono::steady_clock::now() < end) {
      const bool is_stopping = is_stopping_;
      if (is_stopping) end = std::min(end, std::chrono::steady_clock::now() + kDrainTimeout);
      const bool takes_more = senders_so_far_ != max_senders_ && senders_.size() < kMaxSenders;
      std::vector<pollfd> sockets{{takes_more ? listener_.number() : -1, POLLIN}};
      for (const Sender& sender : senders_) sockets.push_back({sender.socket.number(), POLLIN});
      if (::poll(sockets.data(), sockets.size(), is_stopping ? 0 : kSourceTimeout.count()) == 0 && is_stopping) break;
      auto polled = sockets.begin();
      senders_.remove_if([&](Sender& sender) { return (++polled)->revents != 0 && !read_from(sender, false); });
      if (sockets[0].revents == 0) continue;
      Descriptor socket(::accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (socket.number() >= 0) {
        add_sender(std::move(socket));
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        // The connection stays in the queue, so poll() would return again at once.
        std::this_thread::sleep_for(kSourceTimeout);
      }
    }
    for (Sender& sender : senders_) read_from(sender, true);
  }

  const RunOptions& run_;
  records::Endpoint endpoint_;
  std::optional<std::uint64_t> max_senders_;
  Descriptor listener_;
  std::list<Sender> senders_;
  std::uint64_t senders_so_far_ = 0;
  Buffer<char> block_{64 << 10};
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

class MqttSource final : public LiveSource {
 public:
  MqttSource(const LiveSettings& settings, const SourceRequest& request)
      : LiveSource(settings, request), client_(settings.endpoint, subscription_for(settings, request)) {
    try {
      client_.require_ready();
    } catch (const Error&) {
      close();
      throw;
    }
    notify(request.run, "subscribed to {} at {}", settings.endpoint.path, settings.endpoint.host_and_port());
  }

  ~MqttSource() override { stop_receiving(); }

 private:
  records::MqttClient::Subscription subscription_for(const LiveSettings& settings, const SourceRequest& request) {
    records::MqttClient::Subscription subscription{settings.endpoint.path, settings.session};
    if (subscription.session.empty() && journal() != nullptr && request.state->is_persistent())
      subscription.session = "skimdex" + journal()->name();
    subscription.on_message = [this](const std::string& topic, std::string_view payload) {
      const std::string name = fmt::format("message {} on {}", ++messages_, topic);
      std::ranges::move(records::records_of_message(name, payload, topic), std::back_inserter(unconfirmed_));
    };
    subscription.on_notice = [this, &run = request.run](const std::string& notice) {
      if (!has_stopped_) notify(run, "{}", notice);
    };
    subscription.after_messages = [this] { store_unconfirmed(); };
    return subscription;
  }

  /// Queues the messages before they are acknowledged. On failure the run fails, and the broker keeps the messages.
  void store_unconfirmed() try {
    if (!deliver(std::exchange(unconfirmed_, {}))) fail(ErrorCode::kCancelled, "the run has ended");
    if (journal() != nullptr) journal()->sync();
  } catch (const Error&) {
    has_stopped_ = true;
    close(std::current_exception());
    throw;
  }

  void stop_receiving() override {
    has_stopped_ = true;
    close();
  }

  std::uint64_t messages_ = 0;
  std::vector<records::RawRecord> unconfirmed_;
  std::atomic<bool> has_stopped_ = false;
  records::MqttClient client_;
};

}  // namespace

SourcePlan plan_live_source(const std::string& kind, StepReader& settings) {
  LiveSettings live;
  live.records = RecordSettings::of(settings, false);
  live.is_lossy = settings.flag("lossy");
  live.queue = settings.number("queue");
  SourcePlan plan{.is_live = true, .has_journal = !live.is_lossy, .is_lossy = live.is_lossy};
  plan.address = settings.required(kind);
  if (!live.is_lossy) {
    plan.state = settings.resolved(settings.text("state"));
    const std::string limit = settings.text("journal_limit");
    if (!limit.empty()) live.journal_bytes = size_in(limit).value_or(0);
    if (live.journal_bytes == 0)
      fail(ErrorCode::kBadRequest, "journal_limit is a size such as 500M, and not '{}'", limit);
  }
  if (kind == "mqtt") {
    live.endpoint = records::mqtt_endpoint(plan.address);
    records::require_topic(live.endpoint.path, true);
    live.session = settings.text("session");
    plan.open = [live](const SourceRequest& request) { return std::make_unique<MqttSource>(live, request); };
    return plan;
  }
  live.endpoint = tcp_endpoint(plan.address);
  live.connects = settings.flag("connect");
  live.is_public = settings.flag("public");
  live.senders = settings.number("senders");
  plan.open = [live](const SourceRequest& request) { return std::make_unique<TcpSource>(live, request); };
  return plan;
}

}  // namespace skimdex::pipeline
