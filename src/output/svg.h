#pragma once

#include <pugixml.hpp>
#include <string>

namespace skimdex {

/// A picture on white, in which all text stays text.
class Svg {
 public:
  Svg(int width, int height);

  /// `anchor` is start, middle or end. Long text gets smaller letters.
  pugi::xml_node add_text(double x, double y, const char* anchor, std::string text);
  void add_outline(const std::string& path, const char* stroke, const char* fill);
  [[nodiscard]] std::string text() const;

 private:
  pugi::xml_node root() { return document_.document_element(); }

  pugi::xml_document document_;
};

}  // namespace skimdex
