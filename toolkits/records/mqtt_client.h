#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <set>
#include <thread>

#include "records/endpoint.h"

struct mosquitto;

namespace skimdex::records {

/// Parses mqtt://HOST[:PORT][/TOPIC], or mqtts:// for TLS. The result's `path` is the topic, without a leading slash.
Endpoint mqtt_endpoint(std::string_view address);

/// Throws ErrorCode::kBadRequest unless `topic` is valid for publishing or, with `is_filter`, for subscribing.
void require_topic(const std::string& topic, bool is_filter);

/// Keeps a connection to a broker, and reconnects when it is lost. Delivery is at least once (QoS 1). Thread-safe.
class MqttClient {
 public:
  /// The callbacks run on the client's own thread.
  struct Subscription {
    /// An empty filter means that the client only publishes.
    std::string filter;
    /// If the session has a name, the broker keeps the messages that arrive while this client is disconnected.
    std::string session;
    std::function<void(const std::string& topic, std::string_view payload)> on_message;
    std::function<void(const std::string&)> on_notice;
    /// Is called after each run of messages that were read together. The messages are acknowledged only after it
    /// returns. If this callback or `on_message` throws, the client disconnects instead.
    std::function<void()> after_messages;
  };

  MqttClient(Endpoint broker, Subscription subscription);
  MqttClient(const MqttClient&) = delete;
  MqttClient& operator=(const MqttClient&) = delete;
  ~MqttClient();

  /// Waits until the client is connected and subscribed. Throws if the last attempt has failed.
  void require_ready();
  /// Returns once the broker has the message.
  void publish(const std::string& topic, std::string_view payload);

 private:
  void set_callbacks();
  void keep_connected();
  /// The next four functions return libmosquitto's status. run_connection() returns when the connection ends.
  int run_connection();
  int connect();
  /// Runs one iteration of a connected subscriber's network loop.
  int receive(std::chrono::milliseconds timeout);
  int take_waiting_messages();
  /// Runs a callback of the subscription. If it throws, disconnects before any message is acknowledged.
  void call_or_disconnect(const std::function<void()>& callback);
  /// Records and reports the connection's state. An empty `error` means that the client is ready.
  void set_state(const std::string& error);
  /// Waits for `is_done`. Throws ErrorCode::kUnreachable if the connection fails or ten seconds pass.
  void wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_done);

  Endpoint broker_;
  Subscription subscription_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_ready_ = false;
  bool was_ready_ = false;
  std::string last_error_;
  std::set<int> unacknowledged_;
  bool is_closing_ = false;
  /// A callback sets this to end the connection.
  std::string disconnect_reason_;
  /// A subscriber tries MQTT 5 first, because only that version lets it raise the limit on messages in flight.
  bool speaks_mqtt_5_ = false;
  bool is_connected_ = false;
  std::size_t messages_in_run_ = 0;
  std::size_t bytes_in_run_ = 0;
  /// The broker resends retained messages at each subscription. Only a session's first subscription accepts them.
  bool has_connected_ = false;
  bool wants_retained_ = false;
  std::thread thread_;
};

}  // namespace skimdex::records
