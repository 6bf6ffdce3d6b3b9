#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <set>
#include <thread>

#include "records/endpoint.h"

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
    std::function<void(const std::string& topic, std::string_view payload)> on_message;
    std::function<void(const std::string&)> on_notice;
    /// It follows each run of messages that were waiting together. The broker hears of their arrival only once this has
    /// returned. If either this or `on_message` throws, the link is cut instead.
    std::function<void()> after_messages;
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
  /// These four return libmosquitto's status. The first lasts as long as one connection does.
  int converse();
  int connect();
  /// One turn of the loop of a subscriber that is connected.
  int receive(std::chrono::milliseconds patience);
  int take_waiting_messages();
  /// Runs a callback of the subscription. If that throws, the link is cut before anything is confirmed.
  void call_or_cut(const std::function<void()>& callback);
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
  /// A subscriber tries MQTT 5 first, since only there can it let more than the broker's few messages be on their way.
  bool speaks_mqtt_5_ = false;
  bool is_connected_ = false;
  std::size_t messages_in_run_ = 0;
  std::size_t bytes_in_run_ = 0;
  /// The broker sends its retained messages at each subscription. They are news only at the first of a session.
  bool has_connected_ = false;
  bool wants_retained_ = false;
  std::thread thread_;
};

}  // namespace skimdex
