#pragma once

#include "pack/view.h"

namespace skimdex::pack {

struct ChosenFile {
  PackedFile file;
  std::uint32_t mode = 0;
};

}  // namespace skimdex::pack

namespace skimdex {

struct Pack::State {
  std::shared_ptr<storage::Store> store;
  std::mutex mutex;
  std::shared_ptr<const pack::PackView> view;

  /// Opens the pack at a folder, an s3:// address or a server's URL.
  static std::shared_ptr<State> open(const std::string& address, const CacheOptions& cache);

  /// Calls `work` with the current view. If that fails and the pack has a newer commit, retries with the newer view.
  template <typename Work>
  auto with_view(const Work& work) {
    for (std::unique_lock lock(mutex);;) {
      const std::shared_ptr<const pack::PackView> current = view;
      lock.unlock();
      try {
        return work(*current);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kCancelled || !current->is_outdated()) throw;
      }
      lock.lock();
      view = pack::PackView::latest(store);
    }
  }

  /// Returns the files that match `patterns`, in the order in which they are stored.
  std::vector<pack::ChosenFile> choose(const std::vector<std::string>& patterns, std::vector<PackFault>& faults,
                                       const RunOptions& run);
};

}  // namespace skimdex
