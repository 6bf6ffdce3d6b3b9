#include "output/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace skimdex::output {
namespace {

constexpr std::size_t kMaxLetters = 90;

}  // namespace

Svg::Svg(int width, int height) {
  pugi::xml_node svg = document_.append_child("svg");
  svg.append_attribute("xmlns") = "http://www.w3.org/2000/svg";
  svg.append_attribute("viewBox") = fmt::format("0 0 {} {}", width, height).c_str();
  svg.append_attribute("font-family") = "sans-serif";
  svg.append_attribute("font-size") = 14;
  add_outline(fmt::format("M0 0H{}V{}H0Z", width, height), "none", "white");
}

pugi::xml_node Svg::add_text(double x, double y, const char* anchor, std::string text) {
  // XML has no way to write control characters.
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  pugi::xml_node node = root().append_child("text");
  node.append_attribute("x") = fmt::format("{:.1f}", x).c_str();
  node.append_attribute("y") = fmt::format("{:.1f}", y).c_str();
  node.append_attribute("text-anchor") = anchor;
  if (text.size() > kMaxLetters)
    node.append_attribute("font-size") = std::max<std::size_t>(14 * kMaxLetters / text.size(), 6);
  node.text() = text.c_str();
  return node;
}

void Svg::add_outline(const std::string& path, const char* stroke, const char* fill) {
  pugi::xml_node node = root().append_child("path");
  node.append_attribute("d") = path.c_str();
  node.append_attribute("stroke") = stroke;
  node.append_attribute("fill") = fill;
}

std::string Svg::text() const {
  std::ostringstream text;
  document_.save(text, " ");
  return text.str();
}

}  // namespace skimdex::output
