#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <set>
#include <thread>

#include "events/endpoint.h"

struct mosquitto;

namespace skimdex {

/// From mqtt://HOST[:PORT][/TOPIC], or mqtts:// for TLS. Its `path` is the topic, without the slash before it.
Endpoint mqtt_endpoint(std::string_view address);

/// Throws ErrorCode::kBadRequest unless one can publish to it, or with `is_filter`, subscribe to it.
void require_topic(const std::string& topic, bool is_filter);

/// A connection to a broker that comes back whenever it is lost. All messages go at least once. Thread-safe.
class MqttClient {
 public:
  /// The callbacks run on the client's own thread.
  struct Subscription {
    /// None if it is empty.
    std::string filter;
    /// With a name, the broker keeps the messages that come while this client is away.
    std::string session;
    /// The broker hears of the message's arrival only once this returns. If it throws, the link is cut instead.
    std::function<void(const std::string& topic, std::string_view payload)> on_message;
    std::function<void(const std::string&)> on_notice;
  };

  MqttClient(Endpoint broker, Subscription subscription);
  MqttClient(const MqttClient&) = delete;
  MqttClient& operator=(const MqttClient&) = delete;
  ~MqttClient();

  /// Waits until it is connected and subscribed. Throws if the last attempt has failed.
  void require_ready();
  /// Returns once the broker has the message.
  void publish(const std::string& topic, std::string_view payload);

 private:
  void set_callbacks();
  void keep_connected();
  /// With no `trouble`, it is ready.
  void note_state(const std::string& trouble);
  /// Throws after ten seconds.
  void wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_done);

  Endpoint broker_;
  Subscription subscription_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_ready_ = false;
  bool was_ready_ = false;
  std::string trouble_;
  std::set<int> unconfirmed_;
  bool is_closing_ = false;
  /// Set by a callback that wants the link cut.
  std::string refusal_;
  /// The broker sends its retained messages at each subscription. They are news only at the first of a session.
  bool has_connected_ = false;
  bool wants_retained_ = false;
  std::thread thread_;
};

}  // namespace skimdex
