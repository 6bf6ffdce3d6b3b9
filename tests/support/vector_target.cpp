// Preloaded, this keeps a program's kernels to the vector target that VECTOR_TARGET counts to, from the worst.
#include <hwy/targets.h>

#include <cstdlib>
#include <string>

namespace {

[[gnu::constructor]] void choose_target() {
  const char* chosen = std::getenv("VECTOR_TARGET");  // NOLINT(concurrency-mt-unsafe): no thread has started
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  if (chosen != nullptr && std::stoul(chosen) < targets.size())
    hwy::SetSupportedTargetsForTest(targets[targets.size() - 1 - std::stoul(chosen)]);
}

}  // namespace
