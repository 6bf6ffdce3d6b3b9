#include "sources/inputs.h"

#include <fnmatch.h>
#include <glob.h>

#include <array>
#include <fstream>

#include "base/file.h"
#include "base/text.h"
#include "net/address.h"
#include "pack/member_file.h"
#include "pack/pack_paths.h"
#include "skimdex/description.h"
#include "sources/sources.h"

namespace skimdex::sources {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxForeignNamed = 3;
constexpr std::size_t kMaxRemoteDepth = 64;

/// Returns the paths that match a glob, unsorted.
std::vector<std::string> glob_paths(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

/// Returns the address of a remote or packed file, or nothing if it is local. /store/... is a grid's logical name.
std::optional<std::string> remote_address_of(const std::string& path) {
  std::error_code ignored;
  if (!net::is_remote(path) && fs::exists(path, ignored)) return std::nullopt;
  if (const std::optional<net::PackedAddress> packed = pack::split_pack_path(path)) return packed->text();
  if (net::is_remote(path)) return net::with_web_scheme(path);
  return path.starts_with("/store/") ? net::at_redirector(path) : std::nullopt;
}

bool has_root_magic(net::RemoteFile& file) {
  constexpr std::string_view kStart("root\0", 5);
  return file.stamp().size_bytes >= kStart.size() && file.read({0, kStart.size()}) == kStart;
}

bool is_ignored_path(std::string_view inner_path) {
  return inner_path.find("/.") != std::string_view::npos || inner_path.find(".skx/") != std::string_view::npos;
}

void add_non_root_file(const std::string& file, Inputs& inputs) {
  if (++inputs.non_root_count <= kMaxForeignNamed) inputs.non_root_files.push_back(file);
}

/// Adds the ROOT files of a pack as if it were a folder. `place.name` may be a pattern.
void add_pack(const net::PackedAddress& place, Inputs& inputs) {
  pack::require_indexable(place);
  const std::shared_ptr<Pack::State> pack = Pack::State::open(place.store, {.enabled = false});
  std::vector<PackFault> faults;
  for (const pack::ChosenFile& chosen :
       pack->choose(place.name.empty() ? std::vector<std::string>() : std::vector{place.name}, faults, {})) {
    const std::string& name = chosen.file.name;
    const std::string address = net::PackedAddress{place.store, name}.text();
    if (name != place.name && is_ignored_path("/" + name)) continue;
    try {
      const bool is_root = net::has_root_ending(name) || has_root_magic(*pack::open_member_file(pack, name));
      is_root || name == place.name ? inputs.addresses.push_back(address) : add_non_root_file(address, inputs);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDamaged) throw;
      inputs.failures.push_back({address, error.what()});
    }
  }
  // Record faults under an address that a later run will try again, so that it can clear them.
  const bool is_folder = place.name.empty() && !net::is_remote(place.store);
  for (const PackFault& fault : faults)
    inputs.failures.push_back({is_folder ? place.store : place.text(), fault.name + ": " + fault.cause});
}

/// Adds the ROOT files below a folder. A .root name is enough, so that a damaged file is reported and not skipped.
void add_folder(const fs::path& folder, Inputs& inputs) {
  if (pack::is_pack_folder(folder)) return add_pack({folder, ""}, inputs);
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    const std::string name = at->path().filename();
    std::error_code ignored;
    if (name.starts_with('.') || name.ends_with(".skx")) {
      at.disable_recursion_pending();
    } else if (at->is_directory(ignored) && !at->is_symlink(ignored) && pack::is_pack_folder(at->path())) {
      at.disable_recursion_pending();
      add_pack({at->path(), ""}, inputs);
    } else if (!at->is_directory(ignored) && (net::has_root_ending(name) || is_root_file(at->path()))) {
      // The folder's own path has no links, so only a file that is a link needs resolving.
      inputs.addresses.push_back(at->is_symlink(ignored) ? address_of(at->path()) : at->path().native());
    } else if (at->is_symlink(ignored) && at->is_directory(ignored)) {
      inputs.failures.push_back({at->path(), "a link to a folder is not followed; name it as an input"});
    } else if (!at->is_directory(ignored)) {
      add_non_root_file(at->path(), inputs);
    }
  }
  if (error) inputs.failures.push_back({folder, "cannot list all of the folder: " + error.message()});
}

/// Returns the position of the first wildcard, or npos. In a URL, a question mark starts the options instead.
std::size_t first_remote_wildcard(const std::string& address) {
  if (net::is_url(address)) return std::string::npos;
  return address.substr(0, net::is_s3(address) ? address.size() : address.find('?'))
      .find_first_of("*?[", net::server_of(address).size());
}

/// Applies the rules of add_folder() to a remote file. `inner` is its path below the folder, with a leading slash.
bool is_input_in_folder(const std::string& file, std::string_view inner, Inputs& inputs) {
  if (is_ignored_path(inner)) return false;
  if (net::has_root_ending(file) || has_root_magic(*net::open_remote_file(file))) return true;
  add_non_root_file(file, inputs);
  return false;
}

/// Returns the packs that these S3 objects belong to. Each address ends in a slash.
std::set<std::string> packs_among(const std::vector<std::string>& objects) {
  std::set<std::string> packs;
  for (const std::string& object : objects) {
    const std::size_t folder = object.rfind("/containers/");
    if (!net::is_s3(object) || folder == std::string::npos || !object.ends_with(".zip")) continue;
    packs.insert(object.substr(0, folder + 1));
  }
  std::erase_if(packs, [](const std::string& pack) { return pack::latest_commit(*storage::open_store(pack)) == 0; });
  return packs;
}

/// Lists the files of a remote glob or folder. Returns nothing if `address` names a single file.
std::optional<std::vector<std::string>> remote_matches(const std::string& address, Inputs& inputs) {
  const std::size_t wildcard = first_remote_wildcard(address);
  const bool is_glob = wildcard != std::string::npos;
  const bool is_named_as_file = !is_glob && (net::is_url(address) || net::has_root_ending(address));
  if (!address.ends_with('/') && (is_named_as_file || find_stamp(address))) return std::nullopt;
  const std::string pattern = address.substr(0, address.find_last_not_of('/') + 1);
  const auto slashes = std::ranges::count(pattern, '/');
  const std::size_t depth =
      is_glob && address.ends_with(".root") ? std::ranges::count(address.substr(wildcard), '/') : kMaxRemoteDepth;
  std::vector<std::string> found = net::list_remote_files(is_glob                  ? address.substr(0, wildcard)
                                                          : address.ends_with('/') ? address
                                                                                   : address + '/',
                                                          depth);
  const std::set<std::string> packs = packs_among(found);
  std::set<std::string> matched_packs;
  std::erase_if(found, [&](const std::string& file) {
    // The pattern may match the file itself, or a folder above it.
    std::size_t end = file.find('/');
    for (int i = 0; i < slashes && end != std::string::npos; ++i) end = file.find('/', end + 1);
    if (is_glob && ::fnmatch(pattern.c_str(), file.substr(0, end).c_str(), FNM_PATHNAME | FNM_PERIOD) != 0) return true;
    if (const auto after = packs.upper_bound(file); after != packs.begin() && file.starts_with(*std::prev(after))) {
      matched_packs.insert(*std::prev(after));
      return true;
    }
    return end != std::string::npos && !is_input_in_folder(file, std::string_view(file).substr(end), inputs);
  });
  for (const std::string& pack : matched_packs) add_pack({pack.substr(0, pack.size() - 1), ""}, inputs);
  return found;
}

void add_remote(const std::string& address, Inputs& inputs) {
  if (!net::is_s3(address) && !net::is_url(address) && !net::is_xrootd(address) && !net::is_packed(address))
    fail(ErrorCode::kBadRequest, "{}: inputs are local files or packs, or lie at s3://, https:// or root://", address);
  try {
    const std::size_t before = inputs.addresses.size();
    if (net::is_packed(address)) {
      // Try the exact name first, so that a long list of files does not list the whole pack once for each.
      if (find_stamp(address)) return inputs.addresses.push_back(address);
      add_pack(net::PackedAddress::of(address), inputs);
    } else if (const std::optional<std::vector<std::string>> found = remote_matches(address, inputs)) {
      inputs.addresses.insert(inputs.addresses.end(), found->begin(), found->end());
    } else {
      return inputs.addresses.push_back(address);
    }
    inputs.addresses.size() == before ? inputs.failures.push_back({address, "it names no ROOT file"})
                                      : inputs.patterns.push_back(address);
  } catch (const Error& error) {
    if (is_fatal_to_run(error) || error.code() == ErrorCode::kBadRequest) throw;
    const bool is_unreachable = error.code() == ErrorCode::kUnreachable;
    inputs.failures.insert(is_unreachable ? inputs.failures.begin() : inputs.failures.end(), {address, error.what()});
    inputs.has_unreachable |= is_unreachable;
  }
}

void add_path(std::string path, Inputs& inputs) {
  if (path.starts_with("file:")) path.erase(0, path.starts_with("file://") ? 7 : 5);
  if (path.empty()) fail(ErrorCode::kBadRequest, "an input's name is empty");
  if (const std::optional<std::string> remote = remote_address_of(path)) return add_remote(*remote, inputs);
  std::error_code ignored;
  const bool is_glob = has_wildcard(path) && !fs::exists(path, ignored);
  if (!is_glob && !fs::is_directory(path, ignored)) return inputs.addresses.push_back(address_of(path));
  const std::size_t before = inputs.addresses.size();
  for (const std::string& match : is_glob ? glob_paths(path) : std::vector{path}) {
    fs::is_directory(match, ignored) ? add_folder(address_of(match), inputs)
                                     : inputs.addresses.push_back(address_of(match));
  }
  if (inputs.addresses.size() > before) return inputs.patterns.push_back(address_of(path));
  inputs.failures.push_back({address_of(path), is_glob ? "no file matches it" : "the folder holds no ROOT file"});
}

void add_list(const std::string& path, bool may_be_empty, Inputs& inputs) {
  const std::string text = read_named_file(path);
  bool is_empty = true;
  for (std::string_view line : text_lines(text, path)) {
    if (line.empty() || line.starts_with('#')) continue;
    if (line.size() > 1 && line.front() == '"' && line.back() == '"') line = line.substr(1, line.size() - 2);
    add_path(std::string(line), inputs);
    is_empty = false;
  }
  if (is_empty && !may_be_empty) fail(ErrorCode::kBadRequest, "the list {} names no file", path);
}

}  // namespace

std::vector<std::string> expand_glob(const std::string& name) {
  if (std::error_code ignored; name == "-" || fs::exists(name, ignored)) return {name};
  std::vector<std::string> paths = glob_paths(name);
  if (paths.empty()) fail(ErrorCode::kBadRequest, "there is no file {}", name);
  std::ranges::sort(paths);
  return paths;
}

bool has_wildcard(std::string_view path) {
  return path.find_first_of("*?[{") != std::string_view::npos || path.starts_with('~');
}

std::string address_of(const std::string& path) {
  if (std::optional<std::string> remote = remote_address_of(path)) return *remote;
  std::error_code error;
  const fs::path whole = fs::absolute(path);
  const fs::path resolved = fs::weakly_canonical(whole, error);
  return error ? whole : resolved;
}

bool is_remote_root_file(const std::string& address) {
  return find_stamp(address) && has_root_magic(*open_source_file(address));
}

Inputs expand_inputs(const std::vector<std::string>& inputs, bool allow_empty_lists) {
  Inputs found;
  for (const std::string& input : inputs)
    input.starts_with('@') ? add_list(input.substr(1), allow_empty_lists, found) : add_path(input, found);
  std::vector<std::string> all = std::exchange(found.addresses, {});
  std::ranges::sort(all);
  for (std::string& address : all) {
    if (found.addresses.empty() || found.addresses.back() != address) {
      found.addresses.push_back(std::move(address));
    } else if (found.repeated.empty() || found.repeated.back() != address) {
      found.repeated.push_back(std::move(address));
    }
  }
  return found;
}

}  // namespace skimdex::sources

namespace skimdex {

bool is_root_file(const std::string& path) {
  if (net::is_url(path)) return net::is_url_of_file(path);
  if (const std::optional<std::string> remote = sources::remote_address_of(path))
    return sources::is_remote_root_file(*remote);
  std::error_code ignored;
  std::array<char, 5> start{};
  return sources::fs::is_regular_file(path, ignored) && std::ifstream(path).read(start.data(), start.size()) &&
         start == std::to_array("root");
}

}  // namespace skimdex
