#include "pack/pack_paths.h"

#include <filesystem>

#include "pack/view.h"

namespace skimdex::pack {

bool is_pack_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path + "/commits", ignored) &&
         std::filesystem::is_directory(path + "/containers", ignored) && latest_commit(*storage::open_store(path)) > 0;
}

std::optional<net::PackedAddress> split_pack_path(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (net::is_packed(path)) {
    net::PackedAddress place = net::PackedAddress::of(path);
    if (!net::is_remote(place.store)) place.store = fs::weakly_canonical(fs::absolute(place.store, error), error);
    return place;
  }
  if (net::is_remote(path)) return std::nullopt;
  const fs::path whole = fs::absolute(path, error);
  fs::path found = whole;
  while (!fs::exists(found, error) && found.has_relative_path()) found = found.parent_path();
  if (!is_pack_folder(found)) return std::nullopt;
  return net::PackedAddress{fs::canonical(found), found == whole ? "" : whole.lexically_relative(found)};
}

}  // namespace skimdex::pack
