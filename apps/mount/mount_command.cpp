#include "mount/mount.h"
#include "skimdex/other_programs.h"

namespace skimdex::cli {

Status run_mount(const MountRequest& request, Session& session) {
  mount::mount_datasets(request.url, request.folder, session.run);
  return Status::kDone;
}

}  // namespace skimdex::cli
