#pragma once

#include "net/http.h"
#include "net/retry.h"
#include "records/mqtt_client.h"
#include "rules/action.h"

namespace skimdex::rules {

/// Carries out actions, and keeps connections open between them. Thread-safe.
class ActionSender {
 public:
  explicit ActionSender(ActionPolicy policy);

  /// Throws ErrorCode::kUnreachable if the destination is unavailable, and another code if it rejects this delivery.
  void send(const Delivery& delivery);

 private:
  void post(const Delivery& delivery) const;
  records::MqttClient& client_for(const std::string& broker);

  ActionPolicy policy_;
  net::Http http_;
  std::mutex mutex_;
  std::map<std::string, records::MqttClient> brokers_;
};

}  // namespace skimdex::rules
