#include "session/load.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "session/load_meter.h"
#include "session/stored/summary.h"
#include "analysis/job/shared_steps.h"

namespace fleetprof {

LoadedHosts LoadHosts(const ListedSession& session, const LoadOptions& options) {
  stored::DerivedFiles derived_files;
  const auto load = [&](size_t, HostReader& reader) -> absl::StatusOr<HostSummary> {
    const HostFile& host = reader.host();
    std::optional<HostSummary> summary;
    if (!options.needs_only_steps) summary = stored::FindSummary(derived_files, host);
    const bool visits = options.visit && (!options.is_visited || options.is_visited(host.host));
    if (summary && !visits) return *std::move(summary);
    FP_RETURN_IF_ERROR(reader.Read());
    const HostModel& model = *reader.trace();
    if (!summary || !reader.IsAsListed()) {
      summary = options.needs_only_steps ? Outline(host.host, model) : reader.Summarise();
    }
    if (visits) FP_RETURN_IF_ERROR(options.visit(model, *summary));
    return *std::move(summary);
  };
  return LoadEachHost(session, load, options.on_progress);
}

LoadedHosts LoadEachHost(const ListedSession& session, const HostLoader& load,
                         const OnProgress& on_progress) {
  std::vector<absl::StatusOr<HostSummary>> results(session.files.size());
  std::atomic<size_t> done = 0;
  std::atomic<bool> is_lasting = true;
  const LoadMeter meter(session);
  const auto load_one = [&](size_t i) {
    HostReader reader(session.files[i], std::bind_front(&LoadMeter::Watch, &meter, i));
    results[i] = load(i, reader);
    if (!results[i].ok() || !reader.IsLasting()) is_lasting = false;
    meter.Finish(i);
    if (on_progress) on_progress(++done);
  };
  constexpr size_t kDownloadsAtOnce = 64;
  const auto in_bucket = [](const HostFile& host) { return host.file.location.InBucket(); };
  const bool downloads = std::ranges::any_of(session.files, in_bucket);
  ConcurrentFor(results.size(), downloads ? kDownloadsAtOnce : ThreadCount(), load_one);

  LoadedHosts loaded{.problems = session.problems, .is_lasting = is_lasting};
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string file = session.files[i].Label();
    if (!results[i].ok()) {
      loaded.problems.push_back({file, MessageOf(results[i].status())});
      continue;
    }
    for (const std::string& warning : results[i]->warnings) {
      loaded.problems.push_back({file, warning, Problem::Severity::kWarning});
    }
    loaded.summaries.push_back(*std::move(results[i]));
    loaded.files.push_back(i);
  }
  for (auto& [host, warning] : WarnOfStepsApart(loaded.summaries)) {
    loaded.problems.push_back({session.files[loaded.files[host]].Label(), std::move(warning), Problem::Severity::kWarning});
  }
  std::ranges::stable_sort(loaded.problems, {}, &Problem::severity);
  return loaded;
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
