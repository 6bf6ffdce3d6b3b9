#include "tasks/parcel.h"

#include <fcntl.h>

#include "base/environment.h"
#include "net/grid_credentials.h"
#include "tasks/worker_pool.h"

namespace skimdex {
namespace {

/// Folders of trusted certificates are left out, since each site has its own.
bool travels(std::string_view name) {
  return (name.starts_with("AWS_") && name != "AWS_CA_BUNDLE") || name.starts_with("XRD_") ||
         name.starts_with("XrdSec") || name.starts_with("SKIMDEX_STORAGE_") || name == "SKIMDEX_REDIRECTOR" ||
         name == "SKIMDEX_TOKEN_HOSTS";
}

struct Parcel {
  std::string version;
  Outfit outfit;
  std::string assignment;

  SKIMDEX_FIELDS(version, outfit, assignment)
};

struct Result {
  /// First, so that any version can read it.
  std::string refusal;
  /// The Job::id of the parcel that this answers.
  std::string job_id;
  std::uint64_t item = 0;
  std::variant<Reply, TaskError, Job::Loss> outcome;
  /// The file that a FetchTask wrote.
  std::string batch;

  SKIMDEX_FIELDS(refusal, job_id, item, outcome, batch)
};

/// Private copies of the user's credentials, and the workers that were started with them.
struct Site {
  explicit Site(const Outfit& outfit) : key(encode(outfit)), variables(outfit.variables) {
    workers.keep_up_to(SIZE_MAX);
    // Empty values keep what this machine has set from mixing with the user's.
    const auto replace = [&](bool is_given, std::initializer_list<const char*> names) {
      for (const char* name : is_given ? names : std::initializer_list<const char*>()) variables.try_emplace(name);
    };
    replace(variables.contains("AWS_ACCESS_KEY_ID"), {"AWS_SESSION_TOKEN"});
    replace(variables.contains("AWS_ENDPOINT_URL"), {"AWS_ENDPOINT_URL_S3"});
    replace(variables.contains("AWS_DEFAULT_REGION"), {"AWS_REGION"});
    replace(outfit.files.contains("X509_USER_PROXY"), {"BEARER_TOKEN", "BEARER_TOKEN_FILE"});
    for (const auto& [name, content] : outfit.files) {
      if (!folder) folder.emplace(std::filesystem::temp_directory_path());
      const std::string& path = variables[name] = folder->path() / name;
      write_all(Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)), content, path);
    }
  }

  std::string key;
  Variables variables;
  std::optional<ScratchFolder> folder;
  WorkerReserve workers;
};

std::shared_ptr<Site> site_for(const Outfit& outfit) {
  static std::mutex mutex;
  static std::shared_ptr<Site> last;
  const std::scoped_lock lock(mutex);
  if (!last || last->key != encode(outfit)) last = std::make_shared<Site>(outfit);
  return last;
}

Result run_here(Assignment& assignment, const Outfit& outfit, const std::atomic<bool>& cancel) {
  Task& task = assignment.task;
  std::optional<ScratchFolder> scratch;
  if (auto* fetch = std::get_if<FetchTask>(&task))
    fetch->batch = scratch.emplace(std::filesystem::temp_directory_path()).path() / "batch";
  // Any worker may get any file, so a cache here would rarely hit.
  const auto job = std::make_shared<Job>(task, CacheOptions{.enabled = false}, 1, assignment.trusted);
  const std::shared_ptr<Site> site = site_for(outfit);
  WorkerPool pool({.threads = 1, .cancel = &cancel, .libraries = outfit.libraries}, &site->workers);
  pool.add_variables(site->variables);
  for (pool.add(job); !job->is_done();) pool.advance(true);

  Result result{.item = job->item};
  std::visit(
      [&]<typename Held>(Held& held) {
        if constexpr (!std::is_same_v<Held, std::monostate>) result.outcome = std::move(held);
      },
      job->outcome);
  if (scratch && std::holds_alternative<Reply>(result.outcome)) result.batch = read_file(job->batch);
  return result;
}

}  // namespace

Outfit Outfit::of(const RunOptions& run) {
  Outfit outfit{run.libraries, own_variables()};
  std::erase_if(outfit.variables, [](const auto& entry) { return !travels(entry.first); });
  if (std::string token = grid_token(); !token.empty()) outfit.variables["BEARER_TOKEN"] = std::move(token);
  const Variables paths{{"X509_USER_PROXY", grid_proxy()},
                        {"SKIMDEX_CA_FILE", variable("SKIMDEX_CA_FILE")},
                        {"AWS_CA_BUNDLE", variable("AWS_CA_BUNDLE")}};
  for (const auto& [name, path] : paths) {
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored)) outfit.files[name] = read_file(path);
  }
  return outfit;
}

std::string pack_parcel(const Job& job, const Outfit& outfit) {
  return encode(Parcel{SKIMDEX_VERSION, outfit, job.assignment});
}

std::string run_parcel(std::string_view parcel, const std::atomic<bool>& cancel) {
  if (const auto version = decode<std::string>(parcel); version != SKIMDEX_VERSION)
    return encode(fmt::format("a Dask worker has skimdex {}, and this is {}", SKIMDEX_VERSION, version));
  const auto own = decode<Parcel>(parcel);
  auto assignment = decode<Assignment>(own.assignment);
  Result result;
  try {
    result = run_here(assignment, own.outfit, cancel);
  } catch (const Error& error) {
    result.outcome = TaskError{error.code(), fmt::format("on a Dask worker: {}", error.what())};
  }
  result.job_id = assignment.id;
  return encode(result);
}

void unpack_result(std::string_view result, Job& job) {
  if (const auto refusal = decode<std::string>(result); !refusal.empty()) fail(ErrorCode::kFailed, "{}", refusal);
  auto own = decode<Result>(result);
  if (own.job_id != job.id) fail(ErrorCode::kFailed, "a Dask worker sent the answer to another task");
  job.item = own.item;
  if (auto* fetched = std::get_if<FetchReply>(std::get_if<Reply>(&own.outcome))) {
    ScratchFile(job.batch).add(own.batch);
    for (std::vector<Frame>& frames : fetched->frames) {
      for (Frame& frame : frames) frame.slice.path = job.batch;
    }
  }
  std::visit([&](auto& held) { job.outcome = std::move(held); }, own.outcome);
}

}  // namespace skimdex
