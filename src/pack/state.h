#pragma once

#include "pack/view.h"

namespace skimdex {

struct ChosenFile {
  PackedFile file;
  std::uint32_t mode = 0;
};

struct Pack::State {
  std::shared_ptr<Store> store;
  std::mutex mutex;
  std::shared_ptr<const PackView> view;

  /// Of a folder, an s3:// address or a server's URL.
  static std::shared_ptr<State> open(const std::string& address, const CacheOptions& cache);

  /// Calls `work` with a view, and again with a later one if it fails and there is one.
  template <typename Work>
  auto on_view(const Work& work) {
    for (std::unique_lock lock(mutex);;) {
      const std::shared_ptr<const PackView> own = view;
      lock.unlock();
      try {
        return work(*own);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kCancelled || !own->is_outdated()) throw;
      }
      lock.lock();
      view = PackView::latest(store);
    }
  }

  /// In the order in which they are stored.
  std::vector<ChosenFile> choose(const std::vector<std::string>& patterns, std::vector<PackFault>& faults,
                                 const RunOptions& run);
};

}  // namespace skimdex
