// Tags that no expression can give. A plug-in is a shared library that needs this header and links nothing of skimdex.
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

  /// Numeric expressions of the event tree's branches. A file that lacks one of their names gets none of the tags.
  [[nodiscard]] virtual std::vector<std::string> inputs() const = 0;
  [[nodiscard]] virtual std::vector<Tag> tags() const = 0;
  /// Fills in the tags of one event, which start as 0, from the elements of each input; a missing one is NaN. The same
  /// inputs must give the same tags. An exception fails the file.
  virtual void compute(std::span<const std::span<const double>> inputs, std::span<double> tags) const = 0;
};

}  // namespace skimdex

/// The library defines this. What it returns must last as long as the process.
extern "C" [[gnu::visibility("default")]] const skimdex::TagPlugin* skimdex_tag_plugin_v1();
