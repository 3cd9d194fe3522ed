#include "timeline/index.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/job/process_groups.h"
#include "base/result_cache.h"
#include "model/importer.h"
#include "model/links.h"
#include "timeline/search.h"

namespace fleetprof {
namespace {

constexpr size_t kSearchesKept = 4;

// Names the rows of a host. Some may share a name, so repeats are numbered in their keys.
class Namer {
 public:
  Namer(const TimelineHost& host, uint32_t index) : host_(&host), index_(index) {}

  TrackIdentity Name(const std::optional<RowPlane>& plane, const std::string& name, uint32_t id) {
    std::string key = fmt::format("{}:{}:{}", host_->name, plane ? plane->name : "", name);
    if (const size_t count = ++seen_[key]; count > 1) key += fmt::format("#{}", count);
    return {host_, index_, id, name, std::move(key), plane ? &*plane : nullptr};
  }

 private:
  const TimelineHost* host_;
  uint32_t index_;
  std::map<std::string, size_t> seen_;
};

RowSet MakeTracks(const TimelineHost& host) {
  RowSet tracks = TracksOf(host.whole());
  AddStepsRow(host.trace(), host.summary.steps, tracks);
  return tracks;
}

}  // namespace

struct TimelineIndex::Host {
  Host(const TimelineHost& whole, uint32_t index) : host(whole), namer(whole, index) {}

  const TimelineHost& host;
  Namer namer;
  size_t first_track = 0;
  std::map<std::pair<size_t, size_t>, uint32_t> ids;  // By plane and stored track.
  Lazy<absl::StatusOr<OpOrigins>> origins;
  Lazy<absl::StatusOr<Links>> links;
  Lazy<std::shared_ptr<const RowSet>> stored_derived;
  Lazy<DerivedTracks> derived;
  // For the rows whose stored parts fail.
  Lazy<RowSet> remade_tracks;
  Lazy<RowSet> remade_derived;
};

struct TimelineIndex::Shared {
  std::span<const HostSummary> summaries;
  std::span<const HostClock> clocks;
  std::shared_ptr<ProgramLibrary> programs;
  Lazy<std::vector<ProcessGroup>> groups;
  ResultCache searches{kSearchesKept};
};

TimelineIndex::TimelineIndex(const Timeline& timeline)
    : shared_(new Shared{timeline.summaries, timeline.clocks, timeline.programs}) {
  for (uint32_t h = 0; h < timeline.hosts.size(); ++h) {
    Host& own = *hosts_.emplace_back(std::make_unique<Host>(*timeline.hosts[h], h));
    own.first_track = tracks_.size();
    const auto remake = [&own]() -> const RowSet& {
      return own.remade_tracks.Get([&] { return MakeTracks(own.host); });
    };
    const RowSet& set = *own.host.tracks;
    for (size_t row = 0; row < set.rows.size(); ++row) {
      const RowFacts& facts = set.rows[row].facts;
      if (facts.plane && facts.stored_track) {
        own.ids[{facts.plane->index, *facts.stored_track}] = tracks_.size();
      }
      tracks_.push_back(std::make_unique<TimelineTrack>(
          own.namer.Name(facts.plane, facts.name, tracks_.size()), set, row, remake));
    }
  }
}

TimelineIndex::~TimelineIndex() = default;

std::span<const std::unique_ptr<const TimelineTrack>> TimelineIndex::TracksOf(size_t host) const {
  return tracks().subspan(hosts_[host]->first_track, hosts_[host]->host.tracks->rows.size());
}

TimelineEvent TimelineIndex::EventOf(size_t host, EventRef event) const {
  const auto id = hosts_[host]->ids.find({event.plane, event.track});
  if (id == hosts_[host]->ids.end()) TracksOf(host).front()->FailAsUnlikeProfile();
  const TimelineTrack& track = *tracks_[id->second];
  track.CheckAgainstProfile();
  return {&track, event.event};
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

const std::shared_ptr<const RowSet>& TimelineIndex::StoredDerivedOf(size_t host) const {
  const Host& own = *hosts_[host];
  return own.stored_derived.Get(own.host.source.find_derived_rows);
}

bool TimelineIndex::HasStoredDerived(size_t host) const { return StoredDerivedOf(host) != nullptr; }

RowSet TimelineIndex::MakeDerived(size_t host) const {
  const TimelineHost& own = hosts_[host]->host;
  return DerivedRowsOf(*own.whole(), own.summary.steps, OriginsOf(host));
}

DerivedTracks TimelineIndex::Derive(size_t host) const {
  const Host& own = *hosts_[host];
  DerivedTracks derived{.set = StoredDerivedOf(host)};
  if (derived.set == nullptr) {
    derived.set = std::make_shared<const RowSet>(MakeDerived(host));
    if (derived.set->problems.empty()) own.host.source.keep_derived_rows(derived.set);
  }

  Namer namer = own.namer;
  size_t count = 0;
  const auto name = [&](const std::optional<RowPlane>& plane, const std::string& text) {
    return namer.Name(plane, text, tracks_.size() + count++ * hosts_.size() + host);
  };
  const auto remake = [this, host]() -> const RowSet& {
    return hosts_[host]->remade_derived.Get([&] { return MakeDerived(host); });
  };
  for (size_t row = 0; row < derived.set->rows.size(); ++row) {
    const RowFacts& facts = derived.set->rows[row].facts;
    derived.tracks.push_back(
        std::make_unique<TimelineTrack>(name(facts.plane, facts.name), *derived.set, row, remake));
  }
  for (const CounterRow& counter : derived.set->counters) {
    derived.counters.push_back(
        {name(counter.plane, counter.name), counter.counts_bytes, counter.readings});
  }
  return derived;
}

const DerivedTracks& TimelineIndex::DerivedOf(size_t host) const {
  return hosts_[host]->derived.Get([&] { return Derive(host); });
}

const absl::StatusOr<OpOrigins>& TimelineIndex::OriginsOf(size_t host) const {
  Host& own = *hosts_[host];
  return own.origins.Get([&] { return ReadOrigins(*own.host.whole(), *shared_->programs); });
}

const absl::StatusOr<Links>& TimelineIndex::LinksOf(size_t host) const {
  return hosts_[host]->links.Get([&] {
    const HostModel& model = *hosts_[host]->host.whole();
    return model.importer->FindLinks(model);
  });
}

std::span<const ProcessGroup> TimelineIndex::Groups() const {
  return shared_->groups.Get(
      [&] { return FindProcessGroups(shared_->summaries, shared_->clocks); });
}

std::shared_ptr<const Matches> TimelineIndex::Search(const std::string& text,
                                                     const SearchScope& scope) const {
  return shared_->searches.Get<Matches>(
      fmt::format("{}:{}{}", text.size(), text, scope.typed), "",
      [&] { return Matches(*this, text, scope); }, [](const Matches&) { return 1; });
}

}  // namespace fleetprof
