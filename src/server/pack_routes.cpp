// The routes that give packed files. A pack is opened anew for each request, so it shows every change.
#include <fmt/ranges.h>

#include "base/checksum.h"
#include "base/text.h"
#include "client/client.h"
#include "client/wire.h"
#include "output/row_printer.h"
#include "pack/member_file.h"
#include "pack/pack_paths.h"
#include "pack/served_store.h"
#include "pack/state.h"
#include "server/byte_ranges.h"
#include "server/routes.h"

namespace skimdex::server {
namespace {

constexpr std::string_view kPackEnding = ".pack";

/// Returns the address of the request's pack: a local folder, or a URL on the upstream server.
std::string pack_address(const Exchange& exchange) {
  const std::string& name = exchange.path_parameters.at("name");
  const ServerOptions& options = exchange.context.options;
  if (!is_plain_name(name)) client::refuse(404, "not_found", "no pack can have that name");
  exchange.context.datasets.require_upstream(exchange.context.run);
  if (!options.upstream.empty())
    return fmt::format("{}/{}", options.upstream.substr(0, options.upstream.find_last_not_of('/') + 1),
                       net::url_encoded(name));
  for (const std::string& folder : {name + std::string(kPackEnding), name}) {
    if (pack::is_pack_folder(std::filesystem::path(options.folder) / folder))
      return std::filesystem::path(options.folder) / folder;
  }
  client::refuse(404, "not_found", "there is no pack {}", name);
}

std::unique_ptr<storage::Store> pack_store(const Exchange& exchange) {
  const std::string& folder = exchange.path_parameters.at("folder");
  if (folder != "commits" && folder != "containers" && folder != "lookup" && folder != "large")
    client::refuse(404, "not_found", "a pack has no such folder");
  const std::string address = pack_address(exchange);
  return exchange.context.options.upstream.empty() ? storage::open_store(address) : pack::open_served_store(address);
}

}  // namespace

HttpResponse answer_packs(Exchange& exchange) {
  const ServerOptions& options = exchange.context.options;
  return list_of_names(exchange, "packs", [&](const RunOptions& run) {
    if (!options.upstream.empty())
      return client::Client(options.upstream, client::Client::Role::kSite).names_of("packs", run);
    std::set<std::string> names;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(options.folder)) {
      if (is_plain_name(path.filename().native()) && pack::is_pack_folder(path))
        names.insert(path.extension() == kPackEnding ? path.stem() : path.filename());
    }
    return std::vector(names.begin(), names.end());
  });
}

HttpResponse answer_pack_listing(Exchange& exchange) {
  return spooled(exchange, exchange.route.content_type, [&](RequestJob& job) {
    const PackListing listing = Pack::open(pack_address(exchange), job.run()).list(exchange.list("pattern"), job.run());
    for (const PackFault& fault : listing.faults) job.run().on_notice(fault.name + ": " + fault.cause);
    output::RowPrinter printer(output::Format::kJsonLines, [&](std::string_view text) { job.write(text); });
    output::print_packed_files(listing.files, printer);
  });
}

HttpResponse answer_packed_file(Exchange& exchange) {
  RangedFile file;
  const auto open = [&](RequestJob& job) {
    std::shared_ptr<net::RemoteFile> member;
    try {
      member = pack::open_member_file(Pack::State::open(pack_address(exchange), job.run().cache),
                                      exchange.path_parameters.at("path"));
    } catch (const net::FileMissing&) {
      client::refuse(404, "not_found", "the pack has no such file");
    }
    // Damage to a small file shows now, before the status is sent.
    if (member->stamp().size_bytes > 0) member->read({0, 1});
    file = {member->stamp().size_bytes, '"' + digest(encode(member->stamp())) + '"'};
    file.read = [member](const std::vector<EntryRange>& ranges) {
      std::string bytes;
      for (const EntryRange& range : ranges) bytes += member->read(range);
      return bytes;
    };
  };
  exchange.start(exchange.context.transfers, open)->finish(exchange.request.has_left);
  return respond_with(std::move(file), exchange.request);
}

HttpResponse answer_pack_objects(Exchange& exchange) {
  return spooled(exchange, exchange.route.content_type, [&](RequestJob& job) {
    job.write(fmt::format("{}\n", fmt::join(pack_store(exchange)->list(exchange.path_parameters.at("folder")), "\n")));
  });
}

HttpResponse answer_pack_object(Exchange& exchange) {
  RangedFile file;
  const auto open = [&](RequestJob&) {
    const std::string name = exchange.path_parameters.at("folder") + "/" + exchange.path_parameters.at("object");
    const std::shared_ptr<storage::Store> store = pack_store(exchange);
    if (!is_plain_name(exchange.path_parameters.at("object")) || (store->is_local() && !store->describe(name)))
      client::refuse(404, "not_found", "the pack has no such object");
    const std::shared_ptr<const storage::Blob> blob = store->open(name);
    file = {blob->size(), '"' + digest(name) + '"'};
    if (!store->is_local()) file.piece_bytes = pack::kPackPieceBytes;
    file.read = [store, blob, name](const std::vector<EntryRange>& ranges) {
      // A remote blob keeps all that it has read in memory, so each piece opens a new one.
      const std::shared_ptr<const storage::Blob> own = store->is_local() ? blob : store->open(name);
      std::string bytes;
      for (const EntryRange& range : ranges) bytes += own->read(range.begin, range.end - range.begin);
      return bytes;
    };
  };
  exchange.start(exchange.context.transfers, open)->finish(exchange.request.has_left);
  return respond_with(std::move(file), exchange.request);
}

}  // namespace skimdex::server
