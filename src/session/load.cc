#include "session/load.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "analysis/job/shared_steps.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

struct FileProgress {
  std::atomic<uint64_t> bytes_read = 0;
  std::atomic<bool> done = false;
};

// One call of VisitHosts, which LoadsInProgress lists while this lives.
struct RunningLoad {
  struct Registry {
    std::mutex mutex;
    std::vector<const RunningLoad*> loads;
  };
  static Registry& All() {
    static auto* const registry = new Registry;
    return *registry;
  }

  RunningLoad(const std::string& session, std::span<const HostFile> hosts)
      : name(session), files(hosts), progress(new FileProgress[hosts.size()]) {
    const std::lock_guard lock(All().mutex);
    All().loads.push_back(this);
  }
  ~RunningLoad() {
    const std::lock_guard lock(All().mutex);
    std::erase(All().loads, this);
  }

  const std::string& name;
  const std::span<const HostFile> files;
  const std::shared_ptr<FileProgress[]> progress;  // Traces go on counting after the load.
};

}  // namespace

std::vector<LoadProgress> LoadsInProgress() {
  constexpr uint64_t kPasses = 2;  // A file is read once for its layout, and once for its events.
  const std::lock_guard lock(RunningLoad::All().mutex);
  std::vector<LoadProgress> all;
  for (const RunningLoad* load : RunningLoad::All().loads) {
    LoadProgress& sum = all.emplace_back(LoadProgress{load->name, load->files.size()});
    for (size_t i = 0; i < sum.files; ++i) {
      const uint64_t size = load->files[i].file.size;
      const bool done = load->progress[i].done;
      sum.files_done += done ? 1 : 0;
      sum.bytes += size;
      sum.bytes_done += done ? size : std::min(load->progress[i].bytes_read / kPasses, size);
    }
  }
  return all;
}

std::vector<absl::Status> VisitHosts(const std::string& name, std::span<const HostFile> files,
                                     size_t at_once, const HostVisitor& visit,
                                     const OnProgress& on_progress) {
  std::vector<absl::Status> outcomes(files.size());
  std::atomic<size_t> done = 0;
  const RunningLoad load(name, files);
  const auto programs = std::make_shared<ProgramLibrary>();
  ConcurrentFor(files.size(), at_once, [&](size_t i) {
    HostReader reader(files[i], {load.progress, &load.progress[i].bytes_read}, programs);
    outcomes[i] = visit(i, reader);
    load.progress[i].done = true;
    if (on_progress) on_progress(++done);
  });
  return outcomes;
}

LoadedJob LoadJob(const ListedSession& session, const LoadOptions& options) {
  stored::DerivedFiles derived_files;
  std::vector<HostSummary> summaries(session.files.size());
  std::atomic<bool> is_lasting = true;
  bool has_summary_to_keep = false;
  const auto load = [&](size_t file, HostReader& reader) -> absl::Status {
    if (options.needs_only_steps || !reader.FindSummary(derived_files)) {
      FP_RETURN_IF_ERROR(reader.Read());
    }
    if (options.needs_only_steps) reader.OutlineSummary();
    if (options.visit) FP_RETURN_IF_ERROR(options.visit(file, reader));
    if (options.leaves_lone_summary && summaries.size() == 1 && !reader.host().rank) {
      has_summary_to_keep = reader.SummariseWithoutKeeping();
    }
    summaries[file] = std::move(reader.summary());
    if (!summaries[file].rank) summaries[file].rank = reader.host().rank;
    if (!reader.IsLasting()) is_lasting = false;
    return absl::OkStatus();
  };
  constexpr size_t kDownloadsAtOnce = 64;
  const auto in_bucket = [](const HostFile& host) { return host.file.location.InBucket(); };
  const size_t at_once =
      std::ranges::any_of(session.files, in_bucket) ? kDownloadsAtOnce : ThreadCount();
  const std::vector<absl::Status> outcomes =
      VisitHosts(session.name, session.files, at_once, load, options.on_progress);

  LoadedJob job{.problems = session.problems, .has_summary_to_keep = has_summary_to_keep};
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const std::string file = session.files[i].Label();
    if (!outcomes[i].ok()) {
      job.problems.push_back({file, MessageOf(outcomes[i])});
      continue;
    }
    for (const std::string& warning : summaries[i].warnings) {
      job.problems.push_back({file, warning, Problem::Severity::kWarning});
    }
    job.summaries.push_back(std::move(summaries[i]));
    job.files.push_back(i);
  }
  for (auto& [host, warning] : WarnOfStepsApart(job.summaries)) {
    job.problems.push_back(
        {session.files[job.files[host]].Label(), std::move(warning), Problem::Severity::kWarning});
  }
  std::ranges::stable_sort(job.problems, {}, &Problem::severity);
  job.clocks = AlignClocks(job.summaries);
  job.is_lasting = is_lasting && job.files.size() == session.files.size();
  return job;
}

absl::Status NothingReadable(const std::vector<Problem>& problems) {
  std::string message = "no file could be read";
  if (!problems.empty()) message += ": " + problems[0].file + ": " + problems[0].message;
  return absl::DataLossError(message);
}

size_t CountErrors(const std::vector<Problem>& problems) {
  return std::ranges::count(problems, Problem::Severity::kError, &Problem::severity);
}

}  // namespace fleetprof
