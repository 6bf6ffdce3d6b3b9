// YAML read strictly: what it would drop or reinterpret in silence is refused, with its line.
#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <map>
#include <memory>

#include "base/fail.h"

namespace skimdex {

class YamlValue {
 public:
  using Reader = std::function<void(const YamlValue&)>;

  /// The one document in `text`. `origin` names it in errors, and must outlive all values.
  static YamlValue load(std::string text, std::string_view origin);

  [[nodiscard]] bool is_mapping() const { return node_.IsMap(); }
  /// The key that it stands under.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// Trimmed, and not empty.
  [[nodiscard]] std::string text() const;
  /// A single value counts as a list of one, and no value as an empty list.
  [[nodiscard]] std::vector<YamlValue> items() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  /// Of a mapping, in their order.
  [[nodiscard]] std::vector<YamlValue> members() const;
  /// Hands each member to the reader for its key. One that has none is an error.
  void read_members(const std::map<std::string, Reader>& readers) const;

  /// Runs `work()`, and puts this value's line on its error.
  void check(const std::function<void()>& work) const;
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  struct Document {
    std::string text;
    std::string_view origin;
  };

  YamlValue(const YAML::Node& node, std::string key, int line, std::shared_ptr<const Document> document);

  YAML::Node node_;
  std::string key_;
  /// From 0.
  int line_;
  std::shared_ptr<const Document> document_;
};

}  // namespace skimdex
