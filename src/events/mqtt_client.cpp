#include "events/mqtt_client.h"

#include <mosquitto.h>
#include <sys/socket.h>

#include <system_error>

#include "base/environment.h"
#include "base/fail.h"
#include "base/waiting.h"

namespace skimdex {
namespace {

constexpr int kKeepAliveSeconds = 30;
constexpr int kAtLeastOnce = 1;
constexpr int kSessionIsPresent = 1;
constexpr std::chrono::milliseconds kMqttTick{100};
constexpr std::chrono::milliseconds kBetweenConnections{500};
constexpr std::chrono::seconds kBrokerPatience{10};

std::string mqtt_cause(int status) {
  if (status == MOSQ_ERR_TLS || (status == MOSQ_ERR_ERRNO && errno == EPROTO))
    return "TLS failed; if its certificate is from a private authority, set SKIMDEX_CA_FILE";
  return status == MOSQ_ERR_ERRNO ? std::generic_category().message(errno) : mosquitto_strerror(status);
}

mosquitto* new_client(const std::string& session, void* owner) {
  [[maybe_unused]] static const int kStarted = mosquitto_lib_init();
  mosquitto* client = mosquitto_new(session.empty() ? nullptr : session.c_str(), session.empty(), owner);
  if (client == nullptr) fail_errno("start", "an MQTT client");
  return client;
}

void set_mqtt_credentials(mosquitto* client, bool has_tls) {
  if (const std::string user = variable("SKIMDEX_MQTT_USER"); !user.empty())
    mosquitto_username_pw_set(client, user.c_str(), variable("SKIMDEX_MQTT_PASSWORD").c_str());
  if (!has_tls) return;
  const std::string trusted = variable("SKIMDEX_CA_FILE");
  const int status = trusted.empty() ? mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1)
                                     : mosquitto_tls_set(client, trusted.c_str(), nullptr, nullptr, nullptr, nullptr);
  if (status != MOSQ_ERR_SUCCESS)
    fail(ErrorCode::kBadRequest, "cannot read the certificates to trust in '{}'", trusted);
}

}  // namespace

Endpoint mqtt_endpoint(std::string_view address) {
  if (!address.starts_with("mqtt://") && !address.starts_with("mqtts://"))
    fail(ErrorCode::kBadRequest, "'{}' is not of the form mqtt://HOST:PORT/TOPIC", address);
  Endpoint endpoint = Endpoint::of(address);
  if (endpoint.path.starts_with('/')) endpoint.path.erase(0, 1);
  return endpoint;
}

void require_topic(const std::string& topic, bool is_filter) {
  const auto check = is_filter ? mosquitto_sub_topic_check2 : mosquitto_pub_topic_check2;
  if (!topic.empty() && check(topic.data(), topic.size()) == MOSQ_ERR_SUCCESS &&
      mosquitto_validate_utf8(topic.data(), static_cast<int>(topic.size())) == MOSQ_ERR_SUCCESS) {
    return;
  }
  fail(ErrorCode::kBadRequest, "'{}' is not an MQTT topic{}", topic.substr(0, 200),
       is_filter ? ", such as events/#" : " to publish to");
}

MqttClient::MqttClient(Endpoint broker, Subscription subscription)
    : broker_(std::move(broker)),
      subscription_(std::move(subscription)),
      client_(new_client(subscription_.session, this), mosquitto_destroy) {
  // Packets, and so confirmations too, then go out from the loop alone.
  mosquitto_threaded_set(client_.get(), true);
  mosquitto_int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1);
  set_mqtt_credentials(client_.get(), broker_.scheme == "mqtts");
  set_callbacks();
  thread_ = std::thread([this] { keep_connected(); });
}

MqttClient::~MqttClient() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
  lock.unlock();
  mosquitto_disconnect(client_.get());
  thread_.join();
}

void MqttClient::set_callbacks() {
  mosquitto_connect_with_flags_callback_set(client_.get(), [](mosquitto* client, void* owner, int refusal, int flags) {
    auto& self = *static_cast<MqttClient*>(owner);
    if (refusal != 0) {
      self.refusal_ =
          fmt::format("{} SKIMDEX_MQTT_USER and SKIMDEX_MQTT_PASSWORD give a user", mosquitto_connack_string(refusal));
    } else if (self.subscription_.filter.empty()) {
      self.note_state("");
    } else {
      self.wants_retained_ = !std::exchange(self.has_connected_, true) && (flags & kSessionIsPresent) == 0;
      mosquitto_subscribe(client, nullptr, self.subscription_.filter.c_str(), kAtLeastOnce);
    }
  });
  mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void* owner, int, int count, const int* granted) {
    auto& self = *static_cast<MqttClient*>(owner);
    if (count == 1 && granted[0] <= 2) return self.note_state("");
    self.refusal_ = "it refuses the topic " + self.subscription_.filter;
  });
  mosquitto_publish_callback_set(client_.get(), [](mosquitto*, void* owner, int message) {
    auto& self = *static_cast<MqttClient*>(owner);
    const std::scoped_lock lock(self.mutex_);
    self.unconfirmed_.erase(message);
    self.changed_.notify_all();
  });
  mosquitto_message_callback_set(client_.get(), [](mosquitto* client, void* owner, const mosquitto_message* message) {
    auto& self = *static_cast<MqttClient*>(owner);
    if (message->retain && !self.wants_retained_) return;
    bool is_wanted = false;
    // A session may still have the filter of an earlier start.
    mosquitto_topic_matches_sub(self.subscription_.filter.c_str(), message->topic, &is_wanted);
    if (!self.refusal_.empty() || (!is_wanted && !self.subscription_.filter.starts_with("$share/"))) return;
    try {
      self.subscription_.on_message(
          message->topic, {static_cast<const char*>(message->payload), static_cast<std::size_t>(message->payloadlen)});
    } catch (const std::exception& error) {
      self.refusal_ = error.what();
      ::shutdown(mosquitto_socket(client), SHUT_RDWR);
    }
  });
}

void MqttClient::note_state(const std::string& trouble) {
  std::unique_lock lock(mutex_);
  const bool is_news = was_ready_ && is_ready_ != trouble.empty() && !is_closing_;
  is_ready_ = trouble.empty();
  was_ready_ |= is_ready_;
  trouble_ = trouble;
  changed_.notify_all();
  lock.unlock();
  if (!is_news || !subscription_.on_notice) return;
  subscription_.on_notice(trouble.empty() ? fmt::format("the broker {} is back", broker_.host_and_port())
                                          : fmt::format("warning: lost the broker {}, and trying again: {}",
                                                        broker_.host_and_port(), trouble));
}

void MqttClient::keep_connected() {
  const auto closes_within = [&](std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, time, [&] { return is_closing_; });
  };
  do {
    int status = mosquitto_connect_async(client_.get(), broker_.host.c_str(), broker_.port, kKeepAliveSeconds);
    for (bool is_last = false; status == MOSQ_ERR_SUCCESS && refusal_.empty() && !is_last;) {
      std::unique_lock lock(mutex_);
      is_last = is_closing_;
      lock.unlock();
      status = mosquitto_loop(client_.get(), is_last ? 0 : static_cast<int>(kMqttTick.count()), 1);
    }
    note_state(refusal_.empty() ? mqtt_cause(status) : std::exchange(refusal_, {}));
  } while (!closes_within(kBetweenConnections));
}

void MqttClient::wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_done) {
  const auto deadline = std::chrono::steady_clock::now() + kBrokerPatience;
  while (!changed_.wait_for(lock, kMqttTick, [&] { return is_done() || !trouble_.empty(); })) {
    keep_waiting();
    if (std::chrono::steady_clock::now() > deadline) break;
  }
  if (is_done()) return;
  fail(ErrorCode::kUnreachable, "the broker {}: {}", broker_.host_and_port(),
       trouble_.empty() ? "it does not answer" : trouble_);
}

void MqttClient::require_ready() {
  std::unique_lock lock(mutex_);
  wait(lock, [&] { return is_ready_; });
}

void MqttClient::publish(const std::string& topic, std::string_view payload) {
  require_ready();
  int message = 0;
  std::unique_lock lock(mutex_);
  const int status = mosquitto_publish(client_.get(), &message, topic.c_str(), static_cast<int>(payload.size()),
                                       payload.begin(), kAtLeastOnce, false);
  if (status != MOSQ_ERR_SUCCESS)
    fail(ErrorCode::kFailed, "the broker {}: {}", broker_.host_and_port(), mqtt_cause(status));
  unconfirmed_.insert(message);
  wait(lock, [&] { return !unconfirmed_.contains(message); });
}

}  // namespace skimdex
