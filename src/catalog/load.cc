#include "catalog/load.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "catalog/load_meter.h"
#include "formats/xspace_reader.h"

namespace fleetprof {
namespace {

struct LoadedHost {
  HostSummary summary;
  std::unique_ptr<LabelledTrace> trace;
};

absl::StatusOr<LoadedHost> LoadHost(const HostFile& host, const LoadOptions& options,
                                    const LoadMeter& meter, size_t index) {
  const Location& location = host.file.location;
  FP_ASSIGN_OR_RETURN(std::unique_ptr<FileReader> file, StoreFor(location).OpenListed(host.file));
  // Many files download at once, but no more are in memory than there are cores to decode them.
  static Slots* const decoders = new Slots(ThreadCount());
  const std::lock_guard slot(*decoders);
  FP_ASSIGN_OR_RETURN(Trace read, ReadXSpace(meter.Watch(index, std::move(file))));
  auto labelled = std::make_unique<LabelledTrace>(std::move(read));
  const auto& [trace, labels] = *labelled;
  LoadedHost loaded{.summary = Summarise(host.host, trace, labels)};
  if (options.visit) FP_RETURN_IF_ERROR(options.visit(trace, labels, loaded.summary));
  if (options.keep_traces) loaded.trace = std::move(labelled);
  return loaded;
}

}  // namespace

LoadedHosts LoadHosts(const Session& session, const LoadOptions& options) {
  std::vector<absl::StatusOr<LoadedHost>> results(session.files.size());
  std::atomic<size_t> done = 0;
  const LoadMeter meter(session);
  const auto load = [&](size_t i) {
    results[i] = LoadHost(session.files[i], options, meter, i);
    meter.Finish(i);
    if (options.on_progress) options.on_progress(++done);
  };
  constexpr size_t kDownloadsAtOnce = 64;
  const auto in_bucket = [](const HostFile& host) { return host.file.location.InBucket(); };
  const bool downloads = std::ranges::any_of(session.files, in_bucket);
  ConcurrentFor(results.size(), downloads ? kDownloadsAtOnce : ThreadCount(), load);

  LoadedHosts loaded{.problems = session.problems};
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string file(session.files[i].file.location.Name());
    if (!results[i].ok()) {
      loaded.problems.push_back({file, MessageOf(results[i].status())});
      continue;
    }
    for (const std::string& warning : results[i]->summary.warnings) {
      loaded.problems.push_back({file, warning, Problem::Severity::kWarning});
    }
    loaded.summaries.push_back(std::move(results[i]->summary));
    if (options.keep_traces) loaded.traces.push_back(std::move(results[i]->trace));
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
