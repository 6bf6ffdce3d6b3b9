// A strict YAML reader. Input that YAML would silently drop or reinterpret is an error that names its line.
#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <map>
#include <memory>

#include "base/fail.h"

namespace skimdex::profile {

class YamlValue {
 public:
  using Reader = std::function<void(const YamlValue&)>;

  /// Parses `text`, which must hold one document. `origin` names the text in errors, and must outlive all values.
  static YamlValue load(std::string text, std::string_view origin);

  [[nodiscard]] bool is_mapping() const { return node_.IsMap(); }
  [[nodiscard]] bool is_list() const { return node_.IsSequence(); }
  /// Returns a text such as "a.yaml, line 7".
  [[nodiscard]] std::string place() const;
  /// Returns the mapping key under which this value appears.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// Returns the scalar without surrounding spaces. Throws if the value is empty, a list or a mapping.
  [[nodiscard]] std::string text() const;
  /// Returns the items of a list. A single value counts as a list of one, and a null value as an empty list.
  [[nodiscard]] std::vector<YamlValue> items() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  /// Returns the members of a mapping in file order. Throws if a key appears twice.
  [[nodiscard]] std::vector<YamlValue> members() const;
  /// Calls the reader for each member's key. Throws if a key has no reader.
  void read_members(const std::map<std::string, Reader>& readers) const;

  /// Runs `work()`, and adds this value's file and line to any Error that it throws.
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
  /// Lines count from 0.
  int line_;
  std::shared_ptr<const Document> document_;
};

}  // namespace skimdex::profile
