#include "dataset/inputs.h"

#include <glob.h>

#include <array>
#include <fstream>

#include "base/file.h"
#include "base/text.h"
#include "skimdex/description.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostForeignNamed = 3;

std::vector<std::string> glob_paths(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

/// A damaged file is known by its name alone, and must not be passed over in silence.
void add_folder(const fs::path& folder, Inputs& inputs) {
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    const std::string name = at->path().filename();
    std::error_code ignored;
    if (name.starts_with('.') || name.ends_with(".skx")) {
      at.disable_recursion_pending();
    } else if (!at->is_directory(ignored) && (name.ends_with(".root") || is_root_file(at->path()))) {
      inputs.addresses.push_back(address_of(at->path()));
    } else if (at->is_symlink(ignored) && at->is_directory(ignored)) {
      inputs.failures.push_back({at->path(), "a link to a folder is not followed; name it as an input"});
    } else if (!at->is_directory(ignored) && ++inputs.foreign_count <= kMostForeignNamed) {
      inputs.foreign.push_back(at->path());
    }
  }
  if (error) inputs.failures.push_back({folder, "cannot list all of the folder: " + error.message()});
}

void add_path(std::string path, Inputs& inputs) {
  if (path.starts_with("file:")) path.erase(0, path.starts_with("file://") ? 7 : 5);
  if (path.empty()) fail(ErrorCode::kBadRequest, "an input's name is empty");
  if (path.find("://") != std::string::npos) fail(ErrorCode::kBadRequest, "{}: inputs must be local files", path);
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

bool has_wildcard(std::string_view path) {
  return path.find_first_of("*?[{") != std::string_view::npos || path.starts_with('~');
}

std::string address_of(const std::string& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path);
  const fs::path resolved = fs::weakly_canonical(whole, error);
  return error ? whole : resolved;
}

bool is_root_file(const std::string& path) {
  std::error_code ignored;
  std::array<char, 5> start{};
  return fs::is_regular_file(path, ignored) && std::ifstream(path).read(start.data(), start.size()) &&
         start == std::to_array("root");
}

Inputs expand_inputs(const std::vector<std::string>& inputs, bool are_growing) {
  Inputs found;
  for (const std::string& input : inputs)
    input.starts_with('@') ? add_list(input.substr(1), are_growing, found) : add_path(input, found);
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

}  // namespace skimdex
