#include "session/load_timeline.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/memory_limit.h"
#include "base/parallel.h"
#include "import/xla/program_library.h"
#include "session/load.h"
#include "session/stored/rows.h"
#include "timeline/index.h"

namespace fleetprof {
namespace {

using stored::Kind;

struct Loaded {
  std::shared_ptr<const RowSet> tracks;
  std::shared_ptr<const HostModel> model;
  bool is_lasting = true;
};

void KeepRowsLater(BackgroundQueue* background, Kind kind, const HostFile& host,
                   std::shared_ptr<const RowSet> rows) {
  if (background == nullptr) return;
  background->Add([kind, host, rows = std::move(rows)] { stored::KeepRows(kind, host, *rows); });
}

HostSource SourceOf(const HostFile& host, bool is_lasting,
                    const std::shared_ptr<stored::DerivedFiles>& derived_files,
                    BackgroundQueue* background) {
  const auto read_profile = [host]() -> absl::StatusOr<std::shared_ptr<const HostModel>> {
    HostReader reader(host);
    absl::Status status = reader.Read();
    if (status.ok() && !reader.IsAsListed()) status = absl::AbortedError("it has changed");
    if (!status.ok()) return WithContext(host.Label(), status);
    return reader.model();
  };
  const auto find = [=] {
    return is_lasting ? stored::OpenRows(derived_files->Find(Kind::kDerived, host)) : nullptr;
  };
  const auto keep = [=](std::shared_ptr<const RowSet> rows) {
    if (is_lasting) KeepRowsLater(background, Kind::kDerived, host, std::move(rows));
  };
  return {host.file.location.text(), host.beside_index, read_profile, find, keep};
}

Timeline Assemble(const ListedSession& session, LoadedJob hosts, std::vector<Loaded> by_file,
                  const std::shared_ptr<stored::DerivedFiles>& derived_files,
                  BackgroundQueue* background) {
  Timeline timeline{.problems = std::move(hosts.problems),
                    .summaries = std::move(hosts.summaries),
                    .clocks = std::move(hosts.clocks)};
  for (size_t i = 0; i < timeline.clocks.size(); ++i) {
    const HostSummary& summary = timeline.summaries[i];
    const HostClock& clock = timeline.clocks[i];
    const Loaded& loaded = by_file[hosts.files[i]];
    timeline.hosts.emplace_back(new TimelineHost{
        summary.name, clock, summary,
        SourceOf(session.files[hosts.files[i]], loaded.is_lasting, derived_files, background),
        loaded.tracks});
    if (loaded.model != nullptr) timeline.hosts.back()->profile.Get([&] { return loaded.model; });
    if (summary.events == 0) continue;
    // An instant at the very end needs room too.
    const double end_ns = std::floor(ToNs(summary.extent.end + clock.shift)) + 1;
    timeline.duration_ns = std::max(timeline.duration_ns, end_ns);
  }
  return timeline;
}

absl::StatusOr<Loaded> Decode(HostReader& reader) {
  FP_RETURN_IF_ERROR(reader.Read());
  RowSet tracks;
  AllAtOnce({[&] { reader.summary(); }, [&] { tracks = TracksOf(reader.model()); }});
  AddStepsRow(reader.model()->trace, reader.summary().steps, tracks);
  return Loaded{std::make_shared<const RowSet>(std::move(tracks)), reader.model(),
                reader.IsLasting()};
}

// A host that `clocks` lacks keeps the clock that the session's hosts give it.
Timeline LoadTimeline(const ListedSession& session, const std::map<std::string, HostClock>& clocks,
                      BackgroundQueue* background) {
  auto derived_files = std::make_shared<stored::DerivedFiles>();
  std::vector<Loaded> by_file(session.files.size());
  std::atomic<uint64_t> held = 0;
  const auto load = [&](size_t file, HostReader& reader) -> absl::Status {
    const HostFile& host = reader.host();
    Loaded& loaded = by_file[file];
    if (!reader.model()) loaded.tracks = stored::OpenRows(derived_files->Find(Kind::kTracks, host));
    if (loaded.tracks != nullptr) return absl::OkStatus();

    FP_ASSIGN_OR_RETURN(loaded, Decode(reader));
    const bool fits =
        held.fetch_add(reader.summary().events * Timeline::kBytesPerEvent) < MemoryLimit() / 5;
    if (loaded.is_lasting && fits) KeepRowsLater(background, Kind::kTracks, host, loaded.tracks);
    if (loaded.is_lasting && !fits) {
      stored::KeepRows(Kind::kTracks, host, *loaded.tracks);
      if (auto kept = stored::OpenRows(derived_files->Find(Kind::kTracks, host)))
        loaded = {std::move(kept)};
    }
    return absl::OkStatus();
  };
  LoadedJob hosts = LoadJob(session, {.visit = load});
  for (size_t h = 0; h < hosts.clocks.size(); ++h) {
    const auto given = clocks.find(hosts.summaries[h].name);
    if (given != clocks.end()) hosts.clocks[h] = given->second;
  }
  Timeline timeline =
      Assemble(session, std::move(hosts), std::move(by_file), derived_files, background);
  timeline.programs = std::make_shared<ProgramLibrary>();
  timeline.index = std::make_shared<const TimelineIndex>(timeline);
  return timeline;
}

}  // namespace

Timeline MakeTimeline(const ListedSession& session, BackgroundQueue* background) {
  return LoadTimeline(session, {}, background);
}

Timeline MakeTimelineOfSome(ListedSession session, const std::map<std::string, HostClock>& clocks) {
  std::erase_if(session.files, [&](const HostFile& file) { return !clocks.contains(file.host); });
  session.problems.clear();
  return LoadTimeline(session, clocks, nullptr);
}

Timeline MakeBareTimeline(const ListedSession& session) {
  std::vector<Loaded> by_file(session.files.size());
  const auto load = [&](size_t file, HostReader& reader) {
    absl::Status read = reader.Read();
    if (read.ok()) by_file[file].model = reader.model();
    return read;
  };
  LoadedJob hosts =
      LoadJob(session, {.visit = load, .needs_only_steps = ClocksNeedOnlySteps(session)});
  return Assemble(session, std::move(hosts), std::move(by_file), nullptr, nullptr);
}

}  // namespace fleetprof
