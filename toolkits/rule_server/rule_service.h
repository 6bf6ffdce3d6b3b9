#pragma once

#include "rules/rule_bases.h"
#include "server/served_datasets.h"
#include "server/tokens.h"

namespace skimdex::rule_server {

/// Feeds a server's rule bases the inputs that no user posts: the clock, MQTT messages and new dataset versions.
class RuleService {
 public:
  /// The arguments must outlive this object. `tokens` is null if the server has none. `log` must be thread-safe.
  RuleService(const server::ServerOptions& options, server::TokenFile* tokens, server::ServedDatasets& datasets,
              const RunOptions& run, std::function<void(const std::string&)> log);
  ~RuleService();

  rules::RuleBases& bases() { return bases_; }

 private:
  /// Calls `work` repeatedly until the service closes, and logs each new failure.
  void repeat(std::chrono::milliseconds pause, const std::function<void()>& work);
  void announce_versions();
  void announce(const std::string& dataset, std::uint64_t version);
  void take_message(const std::string& topic, std::string_view payload);

  server::ServedDatasets& datasets_;
  const RunOptions& run_;
  std::function<void(const std::string&)> log_;
  rules::RuleBases bases_;
  std::chrono::steady_clock::time_point last_fault_told_;
  std::optional<records::MqttClient> subscriber_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace skimdex::rule_server
