#include "pipeline/state_folder.h"

#include <fcntl.h>

#include "base/checksum.h"
#include "base/environment.h"
#include "base/fail.h"

namespace skimdex::pipeline {

StateFolder::StateFolder(const std::string& named, const std::string& identity) {
  const std::filesystem::path folder =
      named.empty() ? fmt::format("{}/live/{}", state_folder(), digest(identity).substr(0, 16)) : named;
  try {
    if (!std::filesystem::exists(folder)) {
      make_folder(folder);
      std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
    }
    // The lock file also tells a human reader which pipeline owns the folder.
    const std::filesystem::path owner = folder / "run.txt";
    lock_ = open_file(owner, O_WRONLY | O_CREAT);
    if (try_lock(lock_)) {
      if (std::filesystem::file_size(owner) == 0) write_all(lock_, identity + "\n", owner.native());
      path_ = std::filesystem::absolute(folder);
      return;
    }
  } catch (const std::exception& error) {
    fail(ErrorCode::kFailed, "cannot keep the run's state: {}; `state: FOLDER` (--state FOLDER) names another place",
         error.what());
  }
  fail(ErrorCode::kFailed, "another run keeps its state in {}; a second needs its own `state: FOLDER` (--state FOLDER)",
       folder.native());
}

}  // namespace skimdex::pipeline
