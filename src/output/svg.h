#pragma once

#include <pugixml.hpp>
#include <string>

namespace skimdex::output {

/// Builds an SVG picture with a white background. Text is kept as text elements.
class Svg {
 public:
  Svg(int width, int height);

  /// Adds text. `anchor` is "start", "middle" or "end". Long text gets a smaller font.
  pugi::xml_node add_text(double x, double y, const char* anchor, std::string text);
  void add_outline(const std::string& path, const char* stroke, const char* fill);
  [[nodiscard]] std::string text() const;

 private:
  pugi::xml_node root() { return document_.document_element(); }

  pugi::xml_document document_;
};

}  // namespace skimdex::output
