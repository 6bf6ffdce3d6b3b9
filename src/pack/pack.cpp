// Reading, listing and checking a pack.
#include <algorithm>

#include "base/report.h"
#include "base/text.h"
#include "base/waiting.h"
#include "net/address.h"
#include "pack/served_store.h"
#include "pack/state.h"

namespace skimdex {
namespace {

/// Matches names against patterns. A pattern that is a file's exact name is not a glob, so `rm 'a[1]'` spares a1.
class NamePatterns {
 public:
  NamePatterns(const std::vector<std::string>& patterns, const pack::PackView& view) {
    for (const std::string& typed : patterns) {
      const std::string pattern = typed.substr(0, typed.find_last_not_of('/') + 1);
      if (!was_matched_.emplace(pattern, false).second || pattern.find_first_of("*?[") == std::string::npos) continue;
      const std::optional<pack::MemberPlace> place = view.find(pack::MemberKey::of(pattern));
      if (!place || place->kind() == pack::MemberKind::kRemoved) globs_.push_back(pattern);
    }
  }

  bool matches(const std::string& name) {
    if (was_matched_.empty()) return true;
    bool is_wanted = false;
    for (std::size_t end = name.size(); end > 0 && end != std::string::npos; end = name.rfind('/', end - 1)) {
      const auto found = was_matched_.find(std::string_view(name).substr(0, end));
      if (found != was_matched_.end()) found->second = is_wanted = true;
    }
    for (const std::string& glob : globs_) {
      if (glob_matches(glob, name)) was_matched_[glob] = is_wanted = true;
    }
    return is_wanted;
  }

  void require_all_matched() const {
    for (const auto& [pattern, was_matched] : was_matched_) {
      if (!was_matched) fail(ErrorCode::kBadRequest, "no file of the pack matches '{}'", pattern);
    }
  }

 private:
  std::map<std::string, bool, std::less<>> was_matched_;
  std::vector<std::string> globs_;
};

/// Wraps an error so that Pack::State::with_view does not retry, since the sink already has a part of the file.
struct PartialReadError : std::exception {
  std::exception_ptr cause = std::current_exception();
};

pack::MemberPlace place_of_file(const pack::PackView& view, const std::string& name) {
  const std::optional<pack::MemberPlace> place = view.find(pack::MemberKey::of(name));
  if (!place || place->kind() == pack::MemberKind::kRemoved) fail(ErrorCode::kBadRequest, "the pack has no such file");
  return *place;
}

}  // namespace

std::vector<pack::ChosenFile> Pack::State::choose(const std::vector<std::string>& patterns,
                                                  std::vector<PackFault>& faults, const RunOptions& run) {
  return with_view([&](const pack::PackView& current) {
    faults.clear();
    NamePatterns wanted(patterns, current);
    std::vector<pack::ChosenFile> chosen;
    current.for_each_file(faults, run, [&](const pack::ZipEntry& entry, const pack::MemberPlace& place) {
      PackedFile file{std::string(pack::MemberName::of(entry.name).name), entry.size, entry.changed_s};
      if (!wanted.matches(file.name)) return;
      // A large file whose record is damaged stays in the list, so that it can be removed.
      if (place.kind() == pack::MemberKind::kLarge)
        current.attempt(file.name, faults, [&] { file.size_bytes = current.large_file(place, file.name).size; });
      chosen.push_back({std::move(file), entry.mode});
    });
    if (faults.empty()) wanted.require_all_matched();
    return chosen;
  });
}

std::shared_ptr<Pack::State> Pack::State::open(const std::string& address, const CacheOptions& cache) {
  auto state = std::make_shared<State>();
  state->store = net::is_url(address) ? pack::open_served_store(address) : storage::open_store(address, cache);
  state->view = pack::PackView::latest(state->store);
  return state;
}

Pack Pack::open(const std::string& store, const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  std::shared_ptr<State> state = State::open(store, run.cache);
  const pack::PackManifest& manifest = state->view->manifest();
  state->store->expect_copies(manifest.containers.size() + manifest.tables.size());
  return Pack(std::move(state));
}

std::string Pack::read(const std::string& name) const {
  std::string content;
  read_into(name, pack::string_buffer(content));
  return content;
}

void Pack::read_into(const std::string& name, const pack::BufferProvider& room_for) const {
  state_->with_view([&](const pack::PackView& view) {
    if (view.copy_small_file(name, room_for)) return;
    const pack::MemberPlace place = place_of_file(view, name);
    char* buffer = room_for(view.locate(place, name).size);
    view.read(place, name, [&](std::string_view piece) { buffer += piece.copy(buffer, piece.size()); });
  });
}

void Pack::read(const std::string& name, const pack::PieceSink& sink) const {
  bool has_started = false;
  const auto read_from = [&](const pack::PackView& view) {
    const auto give = [&](std::string_view piece) {
      has_started = true;
      sink(piece);
    };
    try {
      if (std::string small; view.copy_small_file(name, pack::string_buffer(small))) return give(small);
      view.read(place_of_file(view, name), name, give);
    } catch (const Error&) {
      if (has_started) throw PartialReadError();
      throw;
    }
  };
  try {
    state_->with_view(read_from);
  } catch (const PartialReadError& failure) {
    std::rethrow_exception(failure.cause);
  }
}

PackListing Pack::list(const std::vector<std::string>& patterns, const RunOptions& run) const {
  const ScopedWaitCallback cancellable(run);
  PackListing listing;
  for (pack::ChosenFile& chosen : state_->choose(patterns, listing.faults, run))
    listing.files.push_back(std::move(chosen.file));
  std::ranges::sort(listing.files, {}, &PackedFile::name);
  return listing;
}

PackReport Pack::check(const RunOptions& run) const {
  const ScopedWaitCallback cancellable(run);
  return state_->with_view([&](const pack::PackView& view) {
    PackReport report;
    std::vector<pack::MemberPlace> places;
    view.for_each_entry(report.faults, run,
                        [&](const pack::ZipEntry&, const pack::MemberPlace& each) { places.push_back(each); });
    pack::keep_latest(places);
    if (report.faults.empty() && places != view.places())
      report.faults.push_back({"lookup", "it differs from the containers; `skimdex pack rebuild` makes it anew"});
    std::vector<PackFault> known_already;
    view.for_each_file(known_already, run, [&](const pack::ZipEntry& entry, const pack::MemberPlace& place) {
      const std::string_view name = pack::MemberName::of(entry.name).name;
      view.attempt(name, report.faults, [&] {
        report.bytes += view.read(place, name, [&](std::string_view) { throw_if_cancelled(run); });
        view.verify_header(place, entry);
        ++report.files;
      });
    });
    return report;
  });
}

}  // namespace skimdex
