// Sources whose events come when others send them: a TCP socket and an MQTT topic.
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/report.h"
#include "base/text.h"
#include "events/json.h"
#include "events/mqtt_client.h"
#include "pipeline/inbox.h"
#include "pipeline/record_source.h"
#include "pipeline/sockets.h"

namespace skimdex {
namespace {

constexpr std::size_t kUsualQueue = 10'000;
constexpr std::size_t kRecordsInLiveBatch = 256;
constexpr std::size_t kMostSenders = 256;
/// After a stop, for reading what has already been sent.
constexpr std::chrono::seconds kLastReading{1};

struct LiveSettings {
  Endpoint endpoint;
  std::vector<std::string> id_names;
  bool is_lossy = false;
  std::size_t queue = 0;
  bool connects = false;
  /// The run ends when so many have come and gone.
  std::optional<std::uint64_t> senders;
  std::string session;
};

class LiveSource : public RecordSource {
 public:
  LiveSource(const LiveSettings& settings, const SourceRequest& request)
      : RecordSource(settings.id_names, request), inbox_(settings.queue, settings.is_lossy) {}

  bool next(EventBatch& batch, bool is_stopping) override {
    if (is_stopping) stop_receiving();
    return inbox_.take(kRecordsInLiveBatch, batch.records);
  }

  void finish(PipelineReport& report, bool has_ended) override {
    RecordSource::finish(report, has_ended);
    report.dropped = inbox_.dropped();
  }

 protected:
  /// It must lead to the closing of the inbox.
  virtual void stop_receiving() = 0;
  Inbox<RawRecord>& inbox() { return inbox_; }

  bool deliver(std::vector<RawRecord> records) {
    return std::ranges::all_of(records, [&](RawRecord& record) {
      const std::size_t bytes = record.bytes.size();
      return inbox_.add(std::move(record), bytes);
    });
  }

 private:
  Inbox<RawRecord> inbox_;
};

class TcpSource final : public LiveSource {
 public:
  TcpSource(const LiveSettings& settings, const SourceRequest& request)
      : LiveSource(settings, request),
        run_(request.run),
        endpoint_(settings.endpoint),
        most_senders_(settings.senders) {
    if (settings.connects) {
      add_sender(connect_to(endpoint_));
      most_senders_ = 1;
    } else {
      listener_ = listen_at(endpoint_);
      notify(request.run, "listening at tcp://{}", endpoint_.host_and_port());
    }
    thread_ = std::thread([this] {
      try {
        receive();
        inbox().close();
      } catch (const std::exception&) {
        inbox().close(std::current_exception());
      }
    });
  }

  ~TcpSource() override {
    is_stopping_ = true;
    inbox().close();
    thread_.join();
  }

 private:
  struct Sender {
    Descriptor socket;
    std::string name;
    Splitter splitter;
  };

  void stop_receiving() override { is_stopping_ = true; }

  void add_sender(Descriptor socket) {
    const std::string name = fmt::format("sender {} at {}", ++senders_so_far_, endpoint_.host_and_port());
    senders_.push_back({std::move(socket), name, Splitter(name, std::nullopt)});
  }

  static bool is_whole_event(const RawRecord& last) { return last.fault.empty() && json_items(last.bytes, 0); }

  /// Returns false once the sender has gone.
  bool read_from(Sender& sender, bool is_last) {
    const ssize_t got = is_last ? 0 : ::read(sender.socket.number(), block_.data(), block_.size());
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) return true;
    std::vector<RawRecord> records;
    bool is_of_use = true;
    try {
      got > 0 ? sender.splitter.feed({block_.data(), static_cast<std::size_t>(got)}, records)
              : sender.splitter.finish(records);
    } catch (const Error&) {
      is_of_use = false;
      records.push_back({std::make_shared<const RecordOrigin>(RecordOrigin{sender.name}), 0, "",
                         "it sends neither JSON Lines in UTF-8 nor a stream"});
    }
    if (is_last && is_of_use && !records.empty() && !is_whole_event(records.back())) {
      records.pop_back();
      notify(run_, "the run ended amid an event of {}, which is left out", sender.name);
    }
    return deliver(std::move(records)) && got > 0 && is_of_use && !sender.splitter.is_lost();
  }

  void receive() {
    auto end = std::chrono::steady_clock::time_point::max();
    while ((senders_so_far_ != most_senders_ || !senders_.empty()) && std::chrono::steady_clock::now() < end) {
      const bool is_stopping = is_stopping_;
      if (is_stopping) end = std::min(end, std::chrono::steady_clock::now() + kLastReading);
      const bool takes_more = senders_so_far_ != most_senders_ && senders_.size() < kMostSenders;
      std::vector<pollfd> sockets{{takes_more ? listener_.number() : -1, POLLIN}};
      for (const Sender& sender : senders_) sockets.push_back({sender.socket.number(), POLLIN});
      if (::poll(sockets.data(), sockets.size(), is_stopping ? 0 : kSourceTick.count()) == 0 && is_stopping) break;
      auto polled = sockets.begin();
      senders_.remove_if([&](Sender& sender) { return (++polled)->revents != 0 && !read_from(sender, false); });
      if (sockets[0].revents == 0) continue;
      Descriptor socket(::accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (socket.number() >= 0) add_sender(std::move(socket));
    }
    for (Sender& sender : senders_) read_from(sender, true);
  }

  const RunOptions& run_;
  Endpoint endpoint_;
  std::optional<std::uint64_t> most_senders_;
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
      : LiveSource(settings, request),
        run_(request.run),
        has_session_(!settings.session.empty()),
        client_(settings.endpoint, subscription_for(settings, request.run)) {
    try {
      client_.require_ready();
    } catch (const Error&) {
      inbox().close();
      throw;
    }
    notify(request.run, "subscribed to {} at {}", settings.endpoint.path, settings.endpoint.host_and_port());
  }

  ~MqttSource() override { inbox().close(); }

  /// libmosquitto confirms a message on its arrival, so it cannot be handed back.
  void note_unused(std::uint64_t rows) override {
    stop_receiving();
    for (std::vector<RawRecord> left; inbox().take(kRecordsInLiveBatch, left); left.clear()) rows += left.size();
    if (has_session_ && rows > 0)
      notify(run_, "warning: the run ended before {}, which the session no longer holds", counted(rows, "event"));
  }

 private:
  MqttClient::Subscription subscription_for(const LiveSettings& settings, const RunOptions& run) {
    const auto on_message = [this](const std::string& topic, std::string_view payload) {
      if (!deliver(records_of_message(fmt::format("message {} on {}", ++messages_, topic), payload)))
        fail(ErrorCode::kCancelled, "the run has ended");
    };
    const auto on_notice = [this, &run](const std::string& notice) {
      if (!has_stopped_) notify(run, "{}", notice);
    };
    return {settings.endpoint.path, settings.session, on_message, on_notice};
  }

  void stop_receiving() override {
    has_stopped_ = true;
    inbox().close();
  }

  const RunOptions& run_;
  bool has_session_;
  std::uint64_t messages_ = 0;
  std::atomic<bool> has_stopped_ = false;
  MqttClient client_;
};

}  // namespace

SourcePlan plan_live_source(const std::string& kind, StepReader& settings) {
  LiveSettings live;
  live.id_names = settings.list("id");
  live.is_lossy = settings.flag("lossy");
  live.queue = settings.number("queue").value_or(kUsualQueue);
  if (kind == "mqtt") {
    live.endpoint = mqtt_endpoint(settings.required(kind));
    require_topic(live.endpoint.path, true);
    live.session = settings.text("session");
    return {[live](const SourceRequest& request) { return std::make_unique<MqttSource>(live, request); }, true};
  }
  live.endpoint = tcp_endpoint(settings.required(kind));
  live.connects = settings.flag("connect");
  live.senders = settings.number("senders");
  return {[live](const SourceRequest& request) { return std::make_unique<TcpSource>(live, request); }, true};
}

}  // namespace skimdex
