#include "session/export.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "session/load.h"
#include "session/tables.h"
#include "timeline/track_order.h"

namespace fleetprof {
namespace {

bool HasSteps(const HostSummary& host, StepRange range) {
  return host.steps.Span(range).length() > 0;
}

class Exporter {
 public:
  Exporter(const ExportChoice& choice, const ByteSink& sink)
      : choice_(choice), writer_(choice.format, sink) {}

  absl::Status AddHost(const HostModel& host, const HostSummary& summary, HostClock clock) {
    const Trace& trace = host.trace;
    std::vector<ChosenTrack> tracks;
    for (const auto [plane, track] : TracksInDisplayOrder(host)) {
      tracks.push_back(
          {plane, track,
           FilterFor(trace.planes[plane].tracks[track], summary.steps.On(plane), clock)});
    }
    FP_RETURN_IF_ERROR(
        writer_.AddHost(summary.name, trace, std::llround(ToNs(clock.shift)), tracks));
    for (const Plane& plane : trace.planes) {
      for (const Track& track : plane.tracks) outcome_.aggregated += track.aggregated.size();
    }
    ++outcome_.hosts;
    return absl::OkStatus();
  }

  absl::StatusOr<ExportOutcome> Finish(std::vector<Problem> problems) {
    FP_RETURN_IF_ERROR(writer_.Finish(problems));
    outcome_.events = writer_.events_written();
    outcome_.problems = std::move(problems);
    return outcome_;
  }

 private:
  std::function<bool(size_t)> FilterFor(const Track& track, const Steps& steps,
                                        HostClock clock) const {
    const Interval window =
        choice_.steps ? steps.Span(*choice_.steps) : Interval{INT64_MIN, INT64_MAX};
    const double from = choice_.start_ns * 1000 - clock.shift;
    const double to = choice_.end_ns * 1000 - clock.shift;
    return [=, &track](size_t event) {
      const auto start = static_cast<double>(track.start[event]);
      return window.Holds(track.start[event]) && start < to &&
             (start >= from || static_cast<double>(track.end(event)) > from);
    };
  }

  const ExportChoice& choice_;
  TraceExport writer_;
  ExportOutcome outcome_;
};

// The indexes of the chosen hosts that could be read; an error if that leaves nothing to write.
absl::StatusOr<std::vector<size_t>> ChooseHosts(const LoadedJob& loaded,
                                                const ExportChoice& choice) {
  std::vector<size_t> chosen;
  bool has_steps = false;
  for (size_t h = 0; h < loaded.summaries.size(); ++h) {
    const HostSummary& host = loaded.summaries[h];
    if (!choice.hosts.empty() && std::ranges::count(choice.hosts, host.name) == 0) continue;
    chosen.push_back(h);
    has_steps = has_steps || !choice.steps || HasSteps(host, *choice.steps);
  }
  if (chosen.empty()) return NothingReadable(loaded.problems);
  if (has_steps) return chosen;
  const std::vector<Step>& steps = loaded.summaries[chosen.front()].steps.list;
  return absl::NotFoundError(steps.empty()
                                 ? "no steps were found in this session; choose by time instead"
                                 : fmt::format("no step lies in that range; the steps are {} to {}",
                                               steps.front().number, steps.back().number));
}

absl::StatusOr<std::shared_ptr<const HostModel>> ReadAgain(const HostFile& host,
                                                           const HostSummary& summary) {
  HostReader reader(host);
  if (const absl::Status read = reader.Read(); !read.ok()) {
    return NothingReadable({{host.Label(), MessageOf(read)}});
  }
  const Trace& trace = reader.model()->trace;
  if (trace.EventCount() != summary.events || Interval{trace.begin, trace.end} != summary.extent) {
    return absl::AbortedError(
        fmt::format("{} changed during the export", host.file.location.text()));
  }
  return reader.model();
}

}  // namespace

absl::StatusOr<ExportOutcome> ExportSession(
    const ListedSession& session, const ExportChoice& choice, const ByteSink& sink,
    const std::function<void(const std::string&)>& on_progress) {
  if (choice.start_ns >= choice.end_ns) {
    return absl::InvalidArgumentError("the start must come before the end");
  }
  FP_RETURN_IF_ERROR(CheckHosts(session, choice.hosts));
  const auto show_read = [&](size_t done) {
    on_progress(fmt::format("Read {} of {}", done, CountOf(session.files.size(), "file")));
  };
  std::shared_ptr<const HostModel> host;
  const auto keep_the_only = [&](size_t, HostReader& reader) -> absl::Status {
    if (session.files.size() > 1) return absl::OkStatus();
    FP_RETURN_IF_ERROR(reader.Read());
    host = reader.model();
    return absl::OkStatus();
  };
  LoadedJob loaded = LoadJob(session, {.visit = keep_the_only,
                                       .needs_only_steps = ClocksNeedOnlySteps(session),
                                       .on_progress = show_read});
  FP_ASSIGN_OR_RETURN(const std::vector<size_t> chosen, ChooseHosts(loaded, choice));

  Exporter exporter(choice, sink);
  for (size_t i = 0; i < chosen.size(); ++i) {
    on_progress(fmt::format("Writing host {} of {}", i + 1, chosen.size()));
    const HostSummary& summary = loaded.summaries[chosen[i]];
    if (host == nullptr) {
      FP_ASSIGN_OR_RETURN(host, ReadAgain(session.files[loaded.files[chosen[i]]], summary));
    }
    FP_RETURN_IF_ERROR(exporter.AddHost(*host, summary, loaded.clocks[chosen[i]]));
    host.reset();
  }
  return exporter.Finish(std::move(loaded.problems));
}

}  // namespace fleetprof
