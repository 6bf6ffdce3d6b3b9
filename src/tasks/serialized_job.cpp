#include "tasks/serialized_job.h"

#include <fcntl.h>

#include "base/checksum.h"
#include "base/environment.h"
#include "net/grid_credentials.h"
#include "tasks/worker_pool.h"

namespace skimdex::tasks {
namespace {

namespace fs = std::filesystem;

/// Returns whether a variable is sent to Dask workers. Certificate folders are not, since each site has its own.
bool is_forwarded(std::string_view name) {
  return (name.starts_with("AWS_") && name != "AWS_CA_BUNDLE") || name.starts_with("XRD_") ||
         name.starts_with("XrdSec") || name.starts_with("SKIMDEX_STORAGE_") || name == "SKIMDEX_REDIRECTOR" ||
         name == "SKIMDEX_TOKEN_HOSTS";
}

constexpr std::chrono::milliseconds kMaxBundleTime{1000};
constexpr std::size_t kMaxBundleBytes = 32 << 20;

struct SerializedJob {
  std::string assignment;
  bool has_shared_folder = false;

  SKIMDEX_FIELDS(assignment, has_shared_folder)
};

struct SerializedBundle {
  std::string version;
  WorkerEnvironment environment;
  std::vector<SerializedJob> jobs;

  SKIMDEX_FIELDS(version, environment, jobs)
};

struct JobResult {
  /// The Job::id of the job that this result answers.
  std::string job_id;
  std::uint64_t item = 0;
  std::variant<Reply, TaskError, Job::Loss> outcome;
  /// The content of the file that a FetchTask wrote, unless that lies in a shared folder.
  std::string batch;

  SKIMDEX_FIELDS(job_id, item, outcome, batch)
};

struct BundleResult {
  /// Says why the worker refused the jobs, if it did. It is the first field, so that any version can read it.
  std::string refusal;
  /// Each is an encoded JobResult.
  std::vector<std::string> results;
  std::uint64_t microseconds = 0;

  SKIMDEX_FIELDS(refusal, results, microseconds)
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

/// Runs the jobs of one bundle, one after the other.
class BundleRunner {
 public:
  BundleRunner(const WorkerEnvironment& environment, const std::atomic<bool>& cancel)
      : user_(workers_for(environment)),
        pool_({.threads = 1, .cancel = &cancel, .libraries = environment.libraries}, &user_->workers) {
    pool_.add_variables(user_->variables);
  }

  JobResult run(Assignment& assignment, bool has_shared_folder) {
    auto* fetch = std::get_if<FetchTask>(&assignment.task);
    auto* write = std::get_if<WriteTask>(&assignment.task);
    if (fetch != nullptr) {
      const fs::path batch = fetch->batch;
      fetch->batch = has_shared_folder ? own_folder_in(batch.parent_path()) / batch.filename() : scratch() / "batch";
    }
    fs::path output;
    if (write != nullptr) {
      output = fs::path(write->folder) / write->name;
      write->folder = own_folder_in(write->folder);
      write->threads = 1;
    }
    const bool is_share = std::holds_alternative<DatasetTask>(assignment.task);
    const auto job = std::make_shared<Job>(assignment.task, CacheOptions{.enabled = false}, 1, assignment.trusted);
    job->attempts_left = is_share ? 2 : 1;
    for (pool_.add(job); !job->is_done();) pool_.advance(true);

    JobResult result{.item = job->item};
    std::visit(
        [&]<typename Held>(Held& held) {
          if constexpr (!std::is_same_v<Held, std::monostate>) result.outcome = std::move(held);
        },
        job->outcome);
    if (!std::holds_alternative<Reply>(result.outcome)) return result;
    if (fetch != nullptr && !has_shared_folder) result.batch = read_file(job->batch);
    if (write != nullptr) publish_file(fs::path(write->folder) / write->name, output, true);
    return result;
  }

 private:
  const fs::path& scratch() {
    if (!scratch_) scratch_.emplace(fs::temp_directory_path());
    return scratch_->path();
  }

  /// Dask may run a task again while a worker that it has given up on still writes, so each run has its own folder.
  fs::path own_folder_in(const fs::path& shared) {
    std::error_code error;
    fs::create_directory(shared / name_, error);
    if (error) fail(ErrorCode::kFailed, "cannot write to {}: {}", shared.native(), error.message());
    return shared / name_;
  }

  std::string name_ = unique_name();
  std::optional<ScratchFolder> scratch_;
  std::shared_ptr<UserWorkers> user_;
  WorkerPool pool_;
};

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

std::string serialize_jobs(std::span<const std::shared_ptr<Job>> jobs, const WorkerEnvironment& environment) {
  SerializedBundle bundle{SKIMDEX_VERSION, environment};
  for (const std::shared_ptr<Job>& job : jobs) bundle.jobs.push_back({job->assignment, job->has_shared_folder});
  return encode(bundle);
}

WorkerResult run_serialized_jobs(std::string_view bytes, std::vector<std::string> inputs,
                                 const std::atomic<bool>& cancel) {
  if (const auto version = decode<std::string>(bytes); version != SKIMDEX_VERSION)
    return {encode(fmt::format("a Dask worker has skimdex {}, and this is {}", SKIMDEX_VERSION, version))};
  const auto bundle = decode<SerializedBundle>(bytes);
  const auto start = std::chrono::steady_clock::now();
  BundleRunner runner(bundle.environment, cancel);
  BundleResult done;
  WorkerResult all;
  std::size_t result_bytes = 0;
  for (const SerializedJob& job : bundle.jobs) {
    auto assignment = decode<Assignment>(job.assignment);
    if (auto* share = std::get_if<DatasetTask>(&assignment.task)) share->inputs.swap(inputs);
    JobResult result;
    try {
      result = runner.run(assignment, job.has_shared_folder);
    } catch (const Error& error) {
      result.outcome = TaskError{error.code(), fmt::format("on a Dask worker: {}", error.what())};
    }
    result.job_id = assignment.id;
    if (auto* reply = std::get_if<DatasetReply>(std::get_if<Reply>(&result.outcome))) all.outputs.swap(reply->outputs);
    result_bytes += done.results.emplace_back(encode(result)).size();
    const auto time = std::chrono::steady_clock::now() - start;
    done.microseconds = std::chrono::round<std::chrono::microseconds>(time).count();
    if (time >= kMaxBundleTime || result_bytes >= kMaxBundleBytes || cancel) break;
  }
  all.outcomes = encode(done);
  return all;
}

BundleProgress apply_result(std::string_view outcomes, std::span<const std::shared_ptr<Job>> jobs) {
  if (const auto refusal = decode<std::string>(outcomes); !refusal.empty()) fail(ErrorCode::kFailed, "{}", refusal);
  const auto done = decode<BundleResult>(outcomes);
  if (done.results.empty() || done.results.size() > jobs.size())
    fail(ErrorCode::kFailed, "a Dask worker sent the answer to another task");
  for (std::size_t i = 0; i < done.results.size(); ++i) {
    Job& job = *jobs[i];
    auto result = decode<JobResult>(done.results[i]);
    // A task whose input has failed gets that failure.
    if (result.job_id != job.id && (job.place.inputs.empty() || std::holds_alternative<Reply>(result.outcome)))
      fail(ErrorCode::kFailed, "a Dask worker sent the answer to another task");
    job.item = result.item;
    auto* fetched = std::get_if<FetchReply>(std::get_if<Reply>(&result.outcome));
    if (fetched != nullptr && !job.has_shared_folder) {
      ScratchFile(job.batch).add(result.batch);
      for (std::vector<cache::Frame>& frames : fetched->frames) {
        for (cache::Frame& frame : frames) frame.slice.path = job.batch;
      }
    }
    std::visit([&](auto& held) { job.outcome = std::move(held); }, result.outcome);
  }
  return {done.results.size(), std::chrono::microseconds(done.microseconds)};
}

}  // namespace skimdex::tasks
