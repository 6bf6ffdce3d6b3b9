// A plug-in computes tags that no expression can. It is a shared library that needs only this header of skimdex.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace skimdex {

class TagPlugin {
 public:
  struct Tag {
    std::string name;
    bool is_integer = false;
  };

  virtual ~TagPlugin() = default;

  /// Returns numeric expressions of the event tree's branches. A file that lacks a name in them gets none of the tags.
  [[nodiscard]] virtual std::vector<std::string> inputs() const = 0;
  [[nodiscard]] virtual std::vector<Tag> tags() const = 0;
  /// Computes one event's tags, which start as 0, from the elements of each input. A missing element is NaN. The same
  /// inputs must give the same tags. If this throws, the file fails to be indexed.
  virtual void compute(std::span<const std::span<const double>> inputs, std::span<double> tags) const = 0;
};

}  // namespace skimdex

/// The plug-in defines this function. The object that it returns must live as long as the process.
extern "C" [[gnu::visibility("default")]] const skimdex::TagPlugin* skimdex_tag_plugin_v1();
