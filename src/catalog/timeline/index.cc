#include "catalog/timeline/index.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "analysis/fleet/meetings.h"
#include "analysis/hardware/counters.h"
#include "analysis/links/links.h"
#include "analysis/memory/samples.h"
#include "base/parallel.h"
#include "catalog/result_cache.h"
#include "catalog/timeline/search.h"
#include "catalog/track_order.h"

namespace fleetprof {
namespace {

constexpr size_t kSearchesKept = 4;

template <typename T>
class Lazy {
 public:
  template <typename Make>
  const T& Get(const Make& make) {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<T> value_;
};

// Names the rows of a host. Some may share a name, so repeats are numbered in their keys.
class Namer {
 public:
  Namer(const TimelineHost& host, uint32_t index) : host_(&host), index_(index) {}

  TrackIdentity Name(std::optional<uint32_t> plane, std::string name, uint32_t id) {
    std::string key =
        fmt::format("{}:{}:{}", host_->name, plane ? host_->trace.planes[*plane].name : "", name);
    if (const size_t count = ++seen_[key]; count > 1) key += fmt::format("#{}", count);
    return {host_, index_, id, std::move(name), std::move(key), plane};
  }

 private:
  const TimelineHost* host_;
  uint32_t index_;
  std::map<std::string, size_t> seen_;
};

// Of the readings that have both a time and a value; nothing if none has.
template <typename Readings, typename ReadingOf>
std::optional<CounterIndex> IndexOf(const Readings& readings, const ReadingOf& reading_of) {
  std::vector<Picos> times;
  std::vector<double> values;
  for (const auto& reading : readings) {
    const auto [time, value] = reading_of(reading);
    if (!time || !value) continue;
    times.push_back(*time);
    values.push_back(static_cast<double>(*value));
  }
  if (times.empty()) return std::nullopt;
  return CounterIndex(std::move(times), std::move(values));
}

using NameNext = std::function<TrackIdentity(std::optional<uint32_t> plane, std::string name)>;

absl::Status AddMemory(const Trace& trace, const NameNext& name, DerivedTracks& derived) {
  FP_ASSIGN_OR_RETURN(const std::vector<Allocator> allocators, ReadAllocators(trace));
  for (const Allocator& allocator : allocators) {
    std::optional<CounterIndex> used = IndexOf(allocator.samples, [](const MemorySample& sample) {
      return std::pair(std::optional(sample.time), sample.UsedBytes());
    });
    if (used) derived.counters.push_back({name({}, allocator.name), true, *std::move(used)});
  }
  return absl::OkStatus();
}

absl::Status AddCounters(const Trace& trace, const NameNext& name, DerivedTracks& derived) {
  FP_ASSIGN_OR_RETURN(const std::vector<CounterSeries> all, ReadCounters(trace));
  for (const CounterSeries& series : all) {
    std::optional<CounterIndex> index = IndexOf(series.readings, [](const CounterReading& reading) {
      return std::pair(reading.time, reading.value.Number());
    });
    if (index)
      derived.counters.push_back({name(series.plane, series.name), false, *std::move(index)});
  }
  return absl::OkStatus();
}

}  // namespace

struct TimelineIndex::Host {
  Host(const TimelineHost& whole, uint32_t index) : host(whole), namer(whole, index) {}

  const TimelineHost& host;
  Namer namer;
  size_t first_track = 0;
  size_t track_count = 0;
  std::map<std::pair<size_t, size_t>, uint32_t> ids;  // By plane and stored track.
  Lazy<absl::StatusOr<OpOrigins>> origins;
  Lazy<absl::StatusOr<Links>> links;
  Lazy<DerivedTracks> derived;
};

struct TimelineIndex::Shared {
  std::span<const HostSummary> summaries;
  std::span<const HostClock> clocks;
  ProgramLibrary programs;
  Lazy<std::vector<Group>> groups;
  ResultCache<Matches> searches{kSearchesKept, [](const Matches&) { return size_t{1}; }};
};

TimelineIndex::TimelineIndex(const Timeline& timeline) : shared_(std::make_unique<Shared>()) {
  shared_->summaries = timeline.summaries;
  shared_->clocks = timeline.clocks;
  std::vector<std::vector<TrackPlace>> stored(timeline.hosts.size());
  ParallelFor(stored.size(), [&](size_t h) {
    stored[h] = TracksInDisplayOrder(timeline.hosts[h]->trace, timeline.hosts[h]->labels);
  });

  struct Job {
    size_t events;
    TrackIdentity identity;
    size_t track;
  };
  std::vector<Job> jobs;
  for (uint32_t h = 0; h < stored.size(); ++h) {
    Host& own = *hosts_.emplace_back(std::make_unique<Host>(*timeline.hosts[h], h));
    own.first_track = tracks_.size();
    if (std::optional<DerivedRow> steps = DeriveSteps(own.host.trace, own.host.summary.steps)) {
      TrackIdentity identity = own.namer.Name({}, steps->spans.track.name, tracks_.size());
      tracks_.push_back(std::make_unique<TimelineTrack>(std::move(identity), *std::move(steps)));
    }
    for (const TrackPlace& each : stored[h]) {
      const Track& track = own.host.trace.planes[each.plane].tracks[each.track];
      std::string name = track.name.empty() ? fmt::format("line {}", track.id) : track.name;
      own.ids[{each.plane, each.track}] = tracks_.size();
      jobs.push_back(
          {track.size(), own.namer.Name(each.plane, std::move(name), tracks_.size()), each.track});
      tracks_.emplace_back();
    }
    own.track_count = tracks_.size() - own.first_track;
  }
  // The longest first, so that no core is left with one at the end.
  std::ranges::sort(jobs, std::greater(), &Job::events);
  ParallelFor(jobs.size(), [&](size_t i) {
    tracks_[jobs[i].identity.id] = std::make_unique<TimelineTrack>(jobs[i].identity, jobs[i].track);
  });
}

TimelineIndex::~TimelineIndex() = default;

std::span<const std::unique_ptr<const TimelineTrack>> TimelineIndex::TracksOf(size_t host) const {
  return tracks().subspan(hosts_[host]->first_track, hosts_[host]->track_count);
}

TimelineEvent TimelineIndex::EventOf(size_t host, EventRef event) const {
  return {tracks_[hosts_[host]->ids.at({event.plane, event.track})].get(), event.event};
}

// After the ids of `tracks_` come the first derived row of each host, then the second of each, and
// so on. An id thus tells its host before that host's rows are made.
const TimelineTrack* TimelineIndex::FindTrack(uint32_t id) const {
  if (id < tracks_.size()) return tracks_[id].get();
  if (hosts_.empty()) return nullptr;
  const DerivedTracks& derived = DerivedOf((id - tracks_.size()) % hosts_.size());
  const size_t row = (id - tracks_.size()) / hosts_.size();
  return row < derived.tracks.size() ? derived.tracks[row].get() : nullptr;
}

const TimelineCounter* TimelineIndex::FindCounter(uint32_t id) const {
  if (id < tracks_.size() || hosts_.empty()) return nullptr;
  const DerivedTracks& derived = DerivedOf((id - tracks_.size()) % hosts_.size());
  const auto found = std::ranges::lower_bound(derived.counters, id, {}, &TimelineCounter::id);
  return found != derived.counters.end() && found->id == id ? &*found : nullptr;
}

DerivedTracks TimelineIndex::Derive(size_t host) const {
  const TimelineHost& whole = hosts_[host]->host;
  Namer namer = hosts_[host]->namer;
  size_t count = 0;
  const NameNext name = [&](std::optional<uint32_t> plane, std::string text) {
    return namer.Name(plane, std::move(text), tracks_.size() + count++ * hosts_.size() + host);
  };
  DerivedTracks derived;
  const auto note = [&](std::string_view what, const absl::Status& status) {
    if (!status.ok()) derived.problems.push_back(MessageOf(WithContext(what, status)));
  };

  const absl::StatusOr<OpOrigins>& origins = OriginsOf(host);
  note("no rows of ops, scopes or source lines", origins.status());
  std::vector<DerivedRow> rows;
  if (origins.ok()) rows = DeriveOpRows(whole.trace, whole.labels, whole.summary.steps, *origins);
  std::vector<TrackIdentity> identities;
  identities.reserve(rows.size());
  for (const DerivedRow& row : rows) identities.push_back(name(row.plane, row.spans.track.name));
  derived.tracks.resize(rows.size());
  ParallelFor(rows.size(), [&](size_t i) {
    derived.tracks[i] = std::make_unique<TimelineTrack>(identities[i], std::move(rows[i]));
  });
  note("no rows of memory", AddMemory(whole.trace, name, derived));
  note("no rows of counters", AddCounters(whole.trace, name, derived));
  return derived;
}

const DerivedTracks& TimelineIndex::DerivedOf(size_t host) const {
  return hosts_[host]->derived.Get([&] { return Derive(host); });
}

const absl::StatusOr<OpOrigins>& TimelineIndex::OriginsOf(size_t host) const {
  Host& own = *hosts_[host];
  return own.origins.Get(
      [&] { return OpOrigins::Read(own.host.trace, own.host.labels, shared_->programs); });
}

const absl::StatusOr<Links>& TimelineIndex::LinksOf(size_t host) const {
  return hosts_[host]->links.Get([&] { return Links::Build(hosts_[host]->host.trace); });
}

std::span<const Group> TimelineIndex::Groups() const {
  return shared_->groups.Get([&] { return FindGroups(shared_->summaries, shared_->clocks); });
}

std::shared_ptr<const Matches> TimelineIndex::Search(const std::string& text) const {
  return shared_->searches.Get(text, "", [&] { return Matches(*this, text); });
}

}  // namespace fleetprof
