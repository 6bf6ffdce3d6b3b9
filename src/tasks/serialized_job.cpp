#include "tasks/serialized_job.h"

#include <fcntl.h>

#include "base/environment.h"
#include "net/grid_credentials.h"
#include "tasks/worker_pool.h"

namespace skimdex::tasks {
namespace {

/// Returns whether a variable is sent to Dask workers. Certificate folders are not, since each site has its own.
bool is_forwarded(std::string_view name) {
  return (name.starts_with("AWS_") && name != "AWS_CA_BUNDLE") || name.starts_with("XRD_") ||
         name.starts_with("XrdSec") || name.starts_with("SKIMDEX_STORAGE_") || name == "SKIMDEX_REDIRECTOR" ||
         name == "SKIMDEX_TOKEN_HOSTS";
}

struct SerializedJob {
  std::string version;
  WorkerEnvironment environment;
  std::string assignment;

  SKIMDEX_FIELDS(version, environment, assignment)
};

struct JobResult {
  /// Says why the worker refused the job, if it did. It is the first field, so that any version can read it.
  std::string refusal;
  /// The Job::id of the job that this result answers.
  std::string job_id;
  std::uint64_t item = 0;
  std::variant<Reply, TaskError, Job::Loss> outcome;
  /// The content of the file that a FetchTask wrote.
  std::string batch;

  SKIMDEX_FIELDS(refusal, job_id, item, outcome, batch)
};

/// Holds private copies of one user's credentials on a Dask worker, and the processes that were started with them.
struct UserWorkers {
  explicit UserWorkers(const WorkerEnvironment& environment)
      : key(encode(environment)), variables(environment.variables) {
    workers.keep_up_to(SIZE_MAX);
    // An empty value unsets a variable, which keeps this machine's settings from mixing with the user's.
    if (variables.contains("AWS_ACCESS_KEY_ID")) variables.try_emplace("AWS_SESSION_TOKEN");
    if (variables.contains("AWS_ENDPOINT_URL")) variables.try_emplace("AWS_ENDPOINT_URL_S3");
    if (variables.contains("AWS_DEFAULT_REGION")) variables.try_emplace("AWS_REGION");
    if (environment.files.contains("X509_USER_PROXY"))
      variables.insert({{"BEARER_TOKEN", ""}, {"BEARER_TOKEN_FILE", ""}});
    for (const auto& [name, content] : environment.files) {
      if (!folder) folder.emplace(std::filesystem::temp_directory_path());
      const std::string& path = variables[name] = folder->path() / name;
      write_all(Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)), content, path);
    }
  }

  std::string key;
  Variables variables;
  std::optional<ScratchFolder> folder;
  IdleWorkers workers;
};

std::shared_ptr<UserWorkers> workers_for(const WorkerEnvironment& environment) {
  static std::mutex mutex;
  static std::shared_ptr<UserWorkers> last;
  const std::scoped_lock lock(mutex);
  if (!last || last->key != encode(environment)) last = std::make_shared<UserWorkers>(environment);
  return last;
}

JobResult run_locally(Assignment& assignment, const WorkerEnvironment& environment, const std::atomic<bool>& cancel) {
  Task& task = assignment.task;
  std::optional<ScratchFolder> scratch;
  if (auto* fetch = std::get_if<FetchTask>(&task))
    fetch->batch = scratch.emplace(std::filesystem::temp_directory_path()).path() / "batch";
  // The cache is this machine's own. Only the tasks that come back here use it; it would rarely hit for the others.
  const auto* read = std::get_if<ReadTask>(&task);
  const bool uses_cache = assignment.cache.enabled && read != nullptr && !read->kept_columns.empty();
  const auto job = std::make_shared<Job>(task, CacheOptions{.enabled = uses_cache}, 1, assignment.trusted);
  const std::shared_ptr<UserWorkers> user = workers_for(environment);
  WorkerPool pool({.threads = 1, .cancel = &cancel, .libraries = environment.libraries}, &user->workers);
  pool.add_variables(user->variables);
  for (pool.add(job); !job->is_done();) pool.advance(true);

  JobResult result{.item = job->item};
  std::visit(
      [&]<typename Held>(Held& held) {
        if constexpr (!std::is_same_v<Held, std::monostate>) result.outcome = std::move(held);
      },
      job->outcome);
  if (scratch && std::holds_alternative<Reply>(result.outcome)) result.batch = read_file(job->batch);
  return result;
}

}  // namespace

WorkerEnvironment WorkerEnvironment::of(const RunOptions& run) {
  WorkerEnvironment environment{run.libraries, environment_variables()};
  std::erase_if(environment.variables, [](const auto& entry) { return !is_forwarded(entry.first); });
  if (std::string token = net::grid_token(); !token.empty()) environment.variables["BEARER_TOKEN"] = std::move(token);
  const Variables paths{{"X509_USER_PROXY", net::grid_proxy()},
                        {"SKIMDEX_CA_FILE", env_variable("SKIMDEX_CA_FILE")},
                        {"AWS_CA_BUNDLE", env_variable("AWS_CA_BUNDLE")}};
  for (const auto& [name, path] : paths) {
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored)) environment.files[name] = read_file(path);
  }
  return environment;
}

std::string serialize_job(const Job& job, const WorkerEnvironment& environment) {
  return encode(SerializedJob{SKIMDEX_VERSION, environment, job.assignment});
}

std::string run_serialized_job(std::string_view bytes, const std::atomic<bool>& cancel) {
  if (const auto version = decode<std::string>(bytes); version != SKIMDEX_VERSION)
    return encode(fmt::format("a Dask worker has skimdex {}, and this is {}", SKIMDEX_VERSION, version));
  const auto job = decode<SerializedJob>(bytes);
  auto assignment = decode<Assignment>(job.assignment);
  JobResult result;
  try {
    result = run_locally(assignment, job.environment, cancel);
  } catch (const Error& error) {
    result.outcome = TaskError{error.code(), fmt::format("on a Dask worker: {}", error.what())};
  }
  result.job_id = assignment.id;
  return encode(result);
}

void apply_result(std::string_view result, Job& job) {
  if (const auto refusal = decode<std::string>(result); !refusal.empty()) fail(ErrorCode::kFailed, "{}", refusal);
  auto decoded = decode<JobResult>(result);
  if (decoded.job_id != job.id) fail(ErrorCode::kFailed, "a Dask worker sent the answer to another task");
  job.item = decoded.item;
  if (auto* fetched = std::get_if<FetchReply>(std::get_if<Reply>(&decoded.outcome))) {
    ScratchFile(job.batch).add(decoded.batch);
    for (std::vector<cache::Frame>& frames : fetched->frames) {
      for (cache::Frame& frame : frames) frame.slice.path = job.batch;
    }
  }
  std::visit([&](auto& held) { job.outcome = std::move(held); }, decoded.outcome);
}

}  // namespace skimdex::tasks
