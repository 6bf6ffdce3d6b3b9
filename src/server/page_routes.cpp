// The page and its files, which are built into the program. They hold no data, so they need no token.
#include "client/wire.h"
#include "server/routes.h"
#include "web_data.inc"

namespace skimdex::server {
namespace {

struct PageFile {
  std::string_view name;
  std::string_view digest;
  std::string_view bytes;
};

constexpr PageFile kPageFiles[] = {
#include "web_table.inc"
};

/// Even if a name from a file were read as HTML, it could neither run nor reach another host. Plotly and the editor
/// set styles, and Plotly makes a PNG from a blob.
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

HttpResponse page_file(const std::string& name, const HttpRequest& request) {
  const auto* file = std::ranges::find_if(
      kPageFiles, [&](const PageFile& each) { return each.name == name || each.name == name + ".gz"; });
  if (file == std::end(kPageFiles)) client::refuse(404, "not_found", "the page has no such file");
  const std::string etag = fmt::format("\"{}\"", file->digest);
  HttpResponse response{304};
  if (request.header("if-none-match") != etag) {
    const char* type = name.ends_with(".js") ? "javascript" : name.ends_with(".css") ? "css" : "html";
    response = {200, fmt::format("text/{}; charset=utf-8", type), std::string(file->bytes)};
  }
  response.headers = {{"ETag", etag}, {"Cache-Control", "no-cache"}, {"Content-Security-Policy", kPagePolicy}};
  if (file->name != name) response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

}  // namespace

HttpResponse answer_page(Exchange& exchange) { return page_file("index.html", exchange.request); }

HttpResponse answer_page_file(Exchange& exchange) {
  return page_file(exchange.path_parameters.at("file"), exchange.request);
}

}  // namespace skimdex::server
