// Removes files from a dataset, and updates the addresses of files that have moved.
#include <set>

#include "base/report.h"
#include "base/text.h"
#include "ingest/identify.h"
#include "net/address.h"
#include "skimdex/upkeep.h"
#include "sources/inputs.h"
#include "sources/sources.h"
#include "tag_index/inventory.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

using Depth = tasks::IdentifyTask::Depth;

/// Returns `address` with its prefix `from` replaced by `to`, or nothing unless it is `from` or lies below it.
std::optional<std::string> moved(const std::string& address, const std::string& from, const std::string& to) {
  if (address == from) return to;
  if (net::is_packed(address) && !net::is_packed(from)) {
    const net::PackedAddress old = net::PackedAddress::of(address);
    const std::optional<std::string> store = moved(old.store, from.substr(0, from.find_last_not_of('/') + 1), to);
    return store ? std::optional(net::PackedAddress{*store, old.name}.text()) : std::nullopt;
  }
  const std::string folder = from.ends_with('/') ? from : from + '/';
  if (!address.starts_with(folder)) return std::nullopt;
  // XRootD's paths start with a second slash.
  const bool is_door = net::is_xrootd(to) && to.find_first_not_of('/', net::server_of(to).size()) == std::string::npos;
  const std::string place = is_door ? fmt::format("{}//", net::server_of(to)) : to;
  return sources::address_of(fs::path(place) / fs::path(address.substr(folder.size())).relative_path());
}

/// Returns those of the dataset's files, their friends and the files of its joins that are `from`, or lie below it.
std::vector<SourceRef> sources_below(const tag_index::Snapshot& snapshot, const std::string& from) {
  std::vector<SourceRef> below;
  const auto add = [&](const SourceRef& source) {
    if (moved(source.address, from, "/")) below.push_back(source);
  };
  snapshot.for_each_file(
      [&](std::uint64_t, const tag_index::FileRecord& file, EntryRange) { file.for_each_source(add); });
  for (const tag_index::Join& join : snapshot.manifest().settings.joins) {
    if (!join.rule.files.empty()) std::ranges::for_each(join.sources_in(snapshot.store().address()), add);
  }
  return below;
}

/// Returns the address of `from`, and the sources there. Links stay unresolved if the dataset knows that path, which
/// may now link to the new.
std::pair<std::string, std::vector<SourceRef>> find_old_place(const tag_index::Snapshot& snapshot,
                                                              const std::string& from) {
  std::string address =
      net::is_remote(from) ? net::with_web_scheme(from) : fs::absolute(from).lexically_normal().native();
  std::vector<SourceRef> below = sources_below(snapshot, address);
  if (below.empty() && !net::is_remote(from)) below = sources_below(snapshot, address = sources::address_of(from));
  return {std::move(address), std::move(below)};
}

/// Maps the old address of each file that was found to its description at the new address.
using NewPlaces = std::map<std::string, SourceRef>;

NewPlaces find_moved(const std::vector<SourceRef>& known, const std::string& from, const std::string& to,
                     std::vector<SkippedFile>& skipped, const RunOptions& run) {
  std::vector<tasks::IdentifyTask> tasks;
  for (const SourceRef& source : known) {
    SourceRef there = source;
    there.address = moved(source.address, from, to).value_or("");
    if (there.address.empty()) continue;
    // A file whose folder was renamed is still the same inode, and so need not be read.
    const bool is_untouched = source.inode_mark != 0 && !net::is_remote(there.address) &&
                              sources::state_of(there) == sources::SourceState::kUnchanged;
    tasks.push_back({there.address, source, is_untouched ? Depth::kEnds : Depth::kKnownBlocks});
  }
  NewPlaces found;
  tasks::WorkerPool workers(run);
  ingest::identify_each(workers, tasks, [&](std::size_t i, const tasks::IdentifyReply& file) {
    if (!file.failure.empty()) return skipped.push_back({tasks[i].address, file.failure});
    SourceRef& source = found[tasks[i].expected->address] = *tasks[i].expected;
    source.address = file.source.address;
    source.stamp = file.source.stamp;
    source.inode_mark = file.source.inode_mark;
  });
  return found;
}

/// Returns the moved source, or null if it was not found, or another command has indexed it again since.
const SourceRef* new_place_of(const SourceRef& source, const NewPlaces& found) {
  const auto place = found.find(source.address);
  return place != found.end() && place->second.may_be_copy_of(source) ? &place->second : nullptr;
}

/// Updates the addresses of the friend trees that lie in other files. Returns how many were updated.
std::uint64_t move_friends(tag_index::FileRecord& file, const NewPlaces& found) {
  std::uint64_t count = 0;
  for (tag_index::Friend& other : file.additions.friends) {
    const SourceRef* place = new_place_of(other.source, found);
    if (place == nullptr || other.source.address == file.source.address) continue;
    other.source = *place;
    ++count;
  }
  return count;
}

/// Updates the addresses of a join's files. Returns how many of them are not files of the events too.
std::uint64_t move_joined(tag_index::Join& join, const NewPlaces& found) {
  std::uint64_t count = 0;
  for (tag_index::JoinedFile& file : join.files) {
    const SourceRef* place = new_place_of(file.source, found);
    if (place == nullptr) continue;
    file.source = *place;
    file.source.checksums.dataset.clear();
    count += join.rule.files.empty() ? 0 : 1;
  }
  return count;
}

}  // namespace

std::uint64_t remove_files(const std::string& dataset, const std::vector<std::string>& files) {
  const std::shared_ptr<storage::Store> store = tag_index::open_existing(dataset);
  std::set<std::string> removed;
  tag_index::commit(store, "remove", [&](tag_index::Inventory& inventory) {
    std::set<std::uint64_t> numbers;
    removed.clear();
    for (const std::string& name : files) {
      const std::string pattern = sources::address_of(name);
      bool is_found = false;
      const auto take = [&](const std::string& address, std::optional<std::uint64_t> number) {
        is_found = true;
        removed.insert(address);
        if (number) numbers.insert(*number);
      };
      if (const auto number = inventory.find(pattern); number || inventory.failures.contains(pattern)) {
        take(pattern, number);
        continue;
      }
      inventory.for_each_file([&](std::uint64_t number, const tag_index::FileRecord& file) {
        if (glob_matches(pattern, file.source.address)) take(file.source.address, number);
      });
      for (const auto& [address, failure] : inventory.failures) {
        if (glob_matches(pattern, address)) take(address, std::nullopt);
      }
      if (!is_found) fail(ErrorCode::kBadRequest, "{} has no file {}", dataset, pattern);
    }
    for (const std::uint64_t number : numbers) inventory.set_file(number, {});
    std::erase_if(inventory.failures, [&](const auto& failure) { return removed.contains(failure.first); });
  });
  return removed.size();
}

RelocateReport relocate(const std::string& dataset, const std::string& from, const std::string& to,
                        const RunOptions& run) {
  if (from.empty() || to.empty()) fail(ErrorCode::kBadRequest, "name the old place and the new one");
  const std::shared_ptr<storage::Store> store = tag_index::open_existing(dataset);
  const auto [old_place, before] = find_old_place(tag_index::Snapshot(store), from);
  const std::string new_place = sources::address_of(to);
  std::vector<SkippedFile> not_found;
  const NewPlaces found = find_moved(before, old_place, new_place, not_found, run);
  if (found.empty() && not_found.empty()) {
    fail(ErrorCode::kBadRequest, "{} has no file in {}; `skimdex info --files` lists them", dataset, old_place);
  }
  RelocateReport report;
  tag_index::commit(store, "relocate", [&](tag_index::Inventory& inventory) {
    report = {0, not_found};
    const tag_index::Inventory unchanged(inventory.base());
    const auto is_taken = [&](const std::string& address) {
      const std::optional<std::uint64_t> number = unchanged.find(address);
      return number && new_place_of(unchanged.file(*number).source, found) == nullptr;
    };
    unchanged.for_each_file([&](std::uint64_t number, tag_index::FileRecord file) {
      const std::uint64_t moved_before = report.files_moved;
      report.files_moved += move_friends(file, found);
      if (const SourceRef* place = new_place_of(file.source, found); place != nullptr && is_taken(place->address)) {
        report.skipped.push_back({place->address, "the dataset has another file there; remove that first"});
      } else if (place != nullptr) {
        inventory.failures.erase(file.source.address);
        for (tag_index::Friend& other : file.additions.friends) {
          if (other.source.address == file.source.address) other.source = *place;
        }
        file.source = *place;
        inventory.failures.erase(file.source.address);
        ++report.files_moved;
      }
      if (report.files_moved > moved_before) inventory.set_file(number, std::move(file));
    });
    for (tag_index::Join& join : inventory.settings.joins) report.files_moved += move_joined(join, found);
    if (report.files_moved == 0) return;
    for (auto& [address, failure] : std::exchange(inventory.failures, {})) {
      inventory.failures[moved(address, old_place, new_place).value_or(address)] = std::move(failure);
    }
    for (tag_index::FriendRule& rule : inventory.settings.friends)
      rule.files = moved(rule.files, old_place, new_place).value_or(rule.files);
    for (tag_index::Join& join : inventory.settings.joins)
      join.rule.files = moved(join.rule.files, old_place, new_place).value_or(join.rule.files);
  });
  return report;
}

}  // namespace skimdex
