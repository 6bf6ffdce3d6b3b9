#include "records/mqtt_client.h"

#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>
#include <sys/socket.h>

#include <system_error>

#include "base/environment.h"
#include "base/fail.h"
#include "base/waiting.h"

namespace skimdex::records {
namespace {

constexpr int kKeepAliveSeconds = 30;
constexpr int kAtLeastOnce = 1;
constexpr int kSessionIsPresent = 1;
/// This is the largest Receive Maximum that MQTT 5 allows.
constexpr int kMaxUnconfirmedMessages = 65'535;
constexpr std::uint32_t kSessionNeverEnds = UINT32_MAX;
/// mosquitto keeps 1,000 messages for a client that is away, and counts the unconfirmed ones among them.
constexpr std::size_t kMaxMessagesInRun = 250;
constexpr std::size_t kMaxBytesInRun = 4 << 20;
constexpr std::chrono::milliseconds kMqttTick{100};
constexpr std::chrono::milliseconds kReconnectDelay{500};
constexpr std::chrono::seconds kBrokerTimeout{10};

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
  if (const std::string user = env_variable("SKIMDEX_MQTT_USER"); !user.empty())
    mosquitto_username_pw_set(client, user.c_str(), env_variable("SKIMDEX_MQTT_PASSWORD").c_str());
  if (!has_tls) return;
  const std::string trusted = env_variable("SKIMDEX_CA_FILE");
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
  // In threaded mode only the network loop sends packets, including acknowledgements.
  mosquitto_threaded_set(client_.get(), true);
  mosquitto_int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_int_option(client_.get(), MOSQ_OPT_RECEIVE_MAXIMUM, kMaxUnconfirmedMessages);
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
  mosquitto_connect_with_flags_callback_set(client_.get(), [](mosquitto* client, void* owner, int code, int flags) {
    auto& self = *static_cast<MqttClient*>(owner);
    self.is_connected_ = code == 0;
    if (code == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION) return;
    if (code != 0) {
      self.disconnect_reason_ =
          fmt::format("{}; SKIMDEX_MQTT_USER and SKIMDEX_MQTT_PASSWORD give a user",
                      self.speaks_mqtt_5_ ? mosquitto_reason_string(code) : mosquitto_connack_string(code));
    } else if (self.subscription_.filter.empty()) {
      self.set_state("");
    } else {
      self.wants_retained_ = !std::exchange(self.has_connected_, true) && (flags & kSessionIsPresent) == 0;
      mosquitto_subscribe(client, nullptr, self.subscription_.filter.c_str(), kAtLeastOnce);
    }
  });
  mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void* owner, int, int count, const int* granted) {
    auto& self = *static_cast<MqttClient*>(owner);
    if (count == 1 && granted[0] <= 2) return self.set_state("");
    self.disconnect_reason_ = "it refuses the topic " + self.subscription_.filter;
  });
  mosquitto_publish_callback_set(client_.get(), [](mosquitto*, void* owner, int message) {
    auto& self = *static_cast<MqttClient*>(owner);
    const std::scoped_lock lock(self.mutex_);
    self.unacknowledged_.erase(message);
    self.changed_.notify_all();
  });
  mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* owner, const mosquitto_message* message) {
    auto& self = *static_cast<MqttClient*>(owner);
    if (message->retain && !self.wants_retained_) return;
    bool is_wanted = false;
    // A session may still have the filter of an earlier start.
    mosquitto_topic_matches_sub(self.subscription_.filter.c_str(), message->topic, &is_wanted);
    if (!self.disconnect_reason_.empty() || (!is_wanted && !self.subscription_.filter.starts_with("$share/"))) return;
    const std::string_view payload(static_cast<const char*>(message->payload), message->payloadlen);
    ++self.messages_in_run_;
    self.bytes_in_run_ += payload.size();
    self.call_or_disconnect([&] { self.subscription_.on_message(message->topic, payload); });
  });
}

void MqttClient::call_or_disconnect(const std::function<void()>& callback) {
  try {
    callback();
  } catch (const std::exception& error) {
    disconnect_reason_ = error.what();
    ::shutdown(mosquitto_socket(client_.get()), SHUT_RDWR);
  }
}

int MqttClient::connect() {
  mosquitto* client = client_.get();
  mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, speaks_mqtt_5_ ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  mosquitto_property* properties = nullptr;
  if (speaks_mqtt_5_ && !subscription_.session.empty())
    mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL, kSessionNeverEnds);
  // Only the blocking connect takes properties. Without a host it just stores them, and the async connect uses them.
  mosquitto_connect_bind_v5(client, nullptr, broker_.port, kKeepAliveSeconds, nullptr, properties);
  mosquitto_property_free_all(&properties);
  is_connected_ = false;
  return mosquitto_connect_async(client, broker_.host.c_str(), broker_.port, kKeepAliveSeconds);
}

int MqttClient::take_waiting_messages() {
  int status = MOSQ_ERR_SUCCESS;
  for (pollfd socket{mosquitto_socket(client_.get()), POLLIN};
       status == MOSQ_ERR_SUCCESS && disconnect_reason_.empty() && messages_in_run_ < kMaxMessagesInRun &&
       bytes_in_run_ < kMaxBytesInRun && mosquitto_socket(client_.get()) >= 0 && ::poll(&socket, 1, 0) > 0;) {
    status = mosquitto_loop_read(client_.get(), 1);
  }
  const int cause = errno;
  bytes_in_run_ = 0;
  if (std::exchange(messages_in_run_, 0) > 0 && subscription_.after_messages)
    call_or_disconnect(subscription_.after_messages);
  errno = cause;
  return status;
}

int MqttClient::receive(std::chrono::milliseconds timeout) {
  mosquitto* client = client_.get();
  pollfd socket{mosquitto_socket(client), static_cast<short>(POLLIN | (mosquitto_want_write(client) ? POLLOUT : 0))};
  ::poll(&socket, 1, static_cast<int>(timeout.count()));
  int status = take_waiting_messages();
  if (status == MOSQ_ERR_SUCCESS && disconnect_reason_.empty()) status = mosquitto_loop_write(client, 1);
  return status == MOSQ_ERR_SUCCESS ? mosquitto_loop_misc(client) : status;
}

void MqttClient::set_state(const std::string& error) {
  std::unique_lock lock(mutex_);
  const bool has_changed = was_ready_ && is_ready_ != error.empty() && !is_closing_;
  is_ready_ = error.empty();
  was_ready_ |= is_ready_;
  last_error_ = error;
  changed_.notify_all();
  lock.unlock();
  if (!has_changed || !subscription_.on_notice) return;
  subscription_.on_notice(
      error.empty() ? fmt::format("the broker {} is back", broker_.host_and_port())
                    : fmt::format("warning: lost the broker {}, and trying again: {}", broker_.host_and_port(), error));
}

int MqttClient::run_connection() {
  int status = connect();
  for (bool is_last = false; status == MOSQ_ERR_SUCCESS && disconnect_reason_.empty() && !is_last;) {
    std::unique_lock lock(mutex_);
    is_last = is_closing_;
    lock.unlock();
    const std::chrono::milliseconds timeout = is_last ? std::chrono::milliseconds() : kMqttTick;
    // mosquitto_loop() would acknowledge each message at once, so a subscriber uses receive().
    status = is_connected_ && !subscription_.filter.empty()
                 ? receive(timeout)
                 : mosquitto_loop(client_.get(), static_cast<int>(timeout.count()), 1);
  }
  return status;
}

void MqttClient::keep_connected() {
  const auto closes_within = [&](std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, time, [&] { return is_closing_; });
  };
  do {
    speaks_mqtt_5_ = !subscription_.filter.empty();
    int status = run_connection();
    // An older broker refuses in a form that MQTT 5 cannot read, or just hangs up.
    const bool may_be_older = status == MOSQ_ERR_PROTOCOL || status == MOSQ_ERR_MALFORMED_PACKET ||
                              status == MOSQ_ERR_CONN_LOST || status == MOSQ_ERR_CONN_REFUSED;
    if (speaks_mqtt_5_ && !is_connected_ && disconnect_reason_.empty() && may_be_older) {
      speaks_mqtt_5_ = false;
      status = run_connection();
    }
    set_state(disconnect_reason_.empty() ? mqtt_cause(status) : std::exchange(disconnect_reason_, {}));
  } while (!closes_within(kReconnectDelay));
}

void MqttClient::wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_done) {
  const auto deadline = std::chrono::steady_clock::now() + kBrokerTimeout;
  while (!changed_.wait_for(lock, kMqttTick, [&] { return is_done() || !last_error_.empty(); })) {
    run_wait_callbacks();
    if (std::chrono::steady_clock::now() > deadline) break;
  }
  if (is_done()) return;
  fail(ErrorCode::kUnreachable, "the broker {}: {}", broker_.host_and_port(),
       last_error_.empty() ? "it does not answer" : last_error_);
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
  unacknowledged_.insert(message);
  wait(lock, [&] { return !unacknowledged_.contains(message); });
}

}  // namespace skimdex::records
