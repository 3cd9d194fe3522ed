#include "timeline/search.h"

#include <algorithm>
#include <bit>
#include <map>

#include "base/parallel.h"
#include "base/text.h"
#include "timeline/relations.h"

namespace fleetprof {

template <typename Predicate>
LaneMatches::LaneMatches(std::span<const uint32_t> events, const Predicate& matches)
    : bits_(events.size() / 64 + 1), before_(bits_.size() + 1) {
  for (size_t word = 0; word < bits_.size(); ++word) {
    uint64_t bits = 0;
    for (size_t i = word * 64; i < std::min(word * 64 + 64, events.size()); ++i) {
      bits |= static_cast<uint64_t>(matches(events[i])) << i % 64;
    }
    bits_[word] = bits;
    before_[word + 1] = before_[word] + std::popcount(bits);
  }
}

uint32_t LaneMatches::CountBefore(size_t position) const {
  const uint64_t earlier = (uint64_t{1} << position % 64) - 1;
  return before_[position / 64] + std::popcount(bits_[position / 64] & earlier);
}

size_t LaneMatches::PositionOf(uint32_t number) const {
  const size_t word = std::ranges::upper_bound(before_, number) - before_.begin() - 1;
  uint64_t bits = bits_[word];
  for (uint32_t skipped = before_[word]; skipped < number; ++skipped) bits &= bits - 1;
  return word * 64 + std::countr_zero(bits);
}

class Matches::Pattern {
 public:
  Pattern(std::string_view text, SearchScope::Subject subject)
      : subject_(subject),
        whole_(text.size() >= 2 && text.starts_with('"') && text.ends_with('"')),
        text_(whole_ ? std::string(text.substr(1, text.size() - 2)) : ToLower(text)) {}

  // A TPU op's long name is its whole instruction, which names other ops too.
  bool Fits(const EventType& type, const Label& label, bool is_derived) const {
    if (is_of_calls()) return label.activity == Activity::kCollective;
    if (subject_ == SearchScope::Subject::kOp) {
      if (!label.is_op) return false;
      // Equal ops share a kernel, which is named after one of them.
      if (!type.op.empty()) return Fits(type.op);
    }
    // The tables name a Python function without the "$" that its events start with.
    if (label.is_python_frame && type.name.starts_with('$') && Fits(type.name.substr(1)))
      return true;
    if (Fits(type.name) || (!type.op.empty() && Fits(type.op))) return true;
    // The tables call a framework's op "dense/MatMul", and its event is "dense/MatMul:MatMul".
    if (!type.scope.empty() && type.long_name.starts_with(type.scope))
      return Fits(type.scope) || Fits(type.long_name);
    if (whole_) return Fits(type.long_name);
    return is_derived && Fits(type.long_name);
  }

  // It may also be true of an origin whose rows then have no match.
  bool MayFit(const OpOrigin& origin) const {
    if (!whole_)
      return Fits(origin.program) || Fits(origin.op) || Fits(origin.framework_op) ||
             Fits(origin.source);
    return Fits(origin.program) || Fits(origin.op) || origin.source.ends_with(text_) ||
           origin.framework_op.find(text_) != std::string::npos;
  }

  // It then fits every type of a collective, and `CallsOn` tells which events match.
  bool is_of_calls() const { return subject_ == SearchScope::Subject::kCollective; }

  std::vector<const Collective*> CallsOn(const TimelineHost& host, const SearchScope& scope) const {
    std::vector<const Collective*> found;
    for (const auto& [id, collective] : host.summary.collectives) {
      if (whole_ && id.op == text_ && scope.Holds(id)) found.push_back(&collective);
    }
    return found;
  }

 private:
  bool Fits(std::string_view name) const {
    return whole_ ? name == text_ : ContainsIgnoringCase(name, text_);
  }

  SearchScope::Subject subject_;
  bool whole_;
  std::string text_;
};

Matches::Cursor Matches::Cursor::Before(TimelineEvent at) {
  return {at.track->StartNs(at.event), at.track->id, at.event};
}

Matches::Cursor Matches::Cursor::After(TimelineEvent at) {
  return {at.track->StartNs(at.event), at.track->id, at.event + 1};
}

Matches::Matches(const TimelineIndex& index, std::string_view text, const SearchScope& scope) {
  using Subject = SearchScope::Subject;
  std::vector<const TimelineTrack*> tracks;
  for (const auto& track : index.tracks()) tracks.push_back(track.get());
  const Pattern pattern(text, scope.subject);
  Add(index, tracks, pattern, scope);
  if (scope.subject == Subject::kAny) {
    if (count_ == 0) Add(index, tracks, Pattern(text, Subject::kCollective), scope);
    if (count_ == 0) AddDerived(index, pattern, scope);
  }
  if (scope.start || scope.longest_in) KeepOnlyBest(scope);
}

void Matches::AddDerived(const TimelineIndex& index, const Pattern& pattern,
                         const SearchScope& scope) {
  std::vector<const DerivedTracks*> by_host(index.host_count());
  ParallelFor(by_host.size(), [&](size_t host) {
    const auto own = index.TracksOf(host);
    if (!own.empty() && !scope.Holds(*own.front()->host)) return;
    if (index.HasStoredDerived(host)) {
      by_host[host] = &index.DerivedOf(host);
      return;
    }
    const absl::StatusOr<OpOrigins>& origins = index.OriginsOf(host);
    const auto may_fit = [&](const OpOrigin& origin) { return pattern.MayFit(origin); };
    if (origins.ok() && std::ranges::any_of(*origins, may_fit)) {
      by_host[host] = &index.DerivedOf(host);
    }
  });
  std::vector<const TimelineTrack*> tracks;
  for (const DerivedTracks* derived : by_host) {
    if (derived == nullptr) continue;
    for (const auto& track : derived->tracks) tracks.push_back(track.get());
  }
  std::ranges::sort(tracks, {}, &TimelineTrack::id);
  Add(index, tracks, pattern, scope);
}

void Matches::Add(const TimelineIndex& index, std::vector<const TimelineTrack*> tracks,
                  const Pattern& pattern, const SearchScope& scope) {
  // Stored tracks are read only if they have a name that fits.
  std::erase_if(tracks, [&](const TimelineTrack* track) { return !scope.Holds(*track); });
  ParallelFor(tracks.size(), [&](size_t i) {
    const TimelineTrack& track = *tracks[i];
    const auto fits = [&](const EventType& type, const Label& label) {
      return pattern.Fits(type, label, track.is_derived());
    };
    const bool lacks_calls = pattern.is_of_calls() && pattern.CallsOn(*track.host, scope).empty();
    if (lacks_calls || !track.MayHold(fits) || track.types().empty()) tracks[i] = nullptr;
  });
  std::erase(tracks, nullptr);

  // The tracks of a plane share its types, and most of them their labels.
  std::map<const Label*, std::vector<char>> fitting;
  std::vector<const TimelineTrack*> firsts;
  for (const TimelineTrack* track : tracks) {
    if (fitting.try_emplace(track->labels().data()).second) firsts.push_back(track);
  }
  ParallelFor(firsts.size(), [&](size_t i) {
    const TimelineTrack& track = *firsts[i];
    std::vector<char>& fits = fitting.at(track.labels().data());
    for (uint32_t type = 0; type < track.types().size(); ++type) {
      const bool is_wanted =
          pattern.Fits(track.types()[type], track.LabelOfType(type), track.is_derived()) &&
          (pattern.is_of_calls() || scope.HoldsType(index, track, type));
      fits.push_back(is_wanted ? 1 : 0);
    }
    if (std::ranges::count(fits, 1) == 0) fits.clear();
  });

  std::vector<std::vector<Lane>> by_track(tracks.size());
  ParallelFor(tracks.size(), [&](size_t i) {
    const TimelineTrack& track = *tracks[i];
    const Track& events = track.events();
    const std::vector<char>& fits = fitting.at(track.labels().data());
    if (fits.empty()) return;
    const std::vector<const Collective*> collectives = pattern.CallsOn(*track.host, scope);
    const auto matches_event = [&](uint32_t event) {
      return fits[events.type[event]] != 0 && scope.Holds(TimelineEvent{&track, event}) &&
             (!pattern.is_of_calls() || IsCallOf(collectives, {&track, event}));
    };
    for (size_t lane = 0; lane < track.index().lane_count(); ++lane) {
      LaneMatches matches(track.index().EventsOf(lane), matches_event);
      if (matches.count() > 0) by_track[i].push_back({&track, lane, std::move(matches)});
    }
  });
  for (std::vector<Lane>& lanes : by_track) std::ranges::move(lanes, std::back_inserter(lanes_));
  for (const Lane& lane : lanes_) count_ += lane.matches.count();
}

void Matches::KeepOnlyBest(const SearchScope& scope) {
  std::optional<TimelineEvent> best;
  for (const Lane& lane : lanes_) {
    for (uint32_t number = 0; number < lane.matches.count(); ++number) {
      const TimelineEvent event = lane.At(number);
      if (!best || scope.RankOf(event) < scope.RankOf(*best)) best = event;
    }
  }
  if (!best) return;
  const auto [track, event] = *best;
  const size_t lane = track->index().PlaceOf(event).lane;
  lanes_.clear();
  lanes_.push_back({track, lane,
                    LaneMatches(track->index().EventsOf(lane),
                                [only = event](uint32_t each) { return each == only; })});
  count_ = 1;
}

uint32_t Matches::Lane::CountBefore(Cursor cursor) const {
  const std::span<const uint32_t> events = track->index().EventsOf(lane);
  const auto cursor_of = [&](uint32_t event) { return Cursor::Before({track, event}); };
  return matches.CountBefore(std::ranges::lower_bound(events, cursor, {}, cursor_of) -
                             events.begin());
}

TimelineEvent Matches::Lane::At(uint32_t number) const {
  return {track, track->index().EventsOf(lane)[matches.PositionOf(number)]};
}

uint64_t Matches::CountBefore(Cursor cursor) const {
  uint64_t count = 0;
  for (const Lane& lane : lanes_) count += lane.CountBefore(cursor);
  return count;
}

const LaneMatches* Matches::In(const TimelineTrack& track, size_t lane) const {
  const auto key_of = [](const Lane& each) { return std::pair(each.track->id, each.lane); };
  const auto found = std::ranges::lower_bound(lanes_, std::pair(track.id, lane), {}, key_of);
  return found != lanes_.end() && found->track == &track && found->lane == lane ? &found->matches
                                                                                : nullptr;
}

std::optional<TimelineEvent> Matches::Next(Cursor cursor, std::optional<size_t> host) const {
  std::optional<TimelineEvent> best;
  std::tuple<bool, bool, Cursor> best_rank;
  for (const Lane& lane : lanes_) {
    const uint32_t before = lane.CountBefore(cursor);
    const bool wraps = before == lane.matches.count();
    const TimelineEvent event = lane.At(wraps ? 0 : before);
    const std::tuple rank(host != lane.track->host_index, wraps, Cursor::Before(event));
    if (best && best_rank < rank) continue;
    best = event;
    best_rank = rank;
  }
  return best;
}

std::optional<TimelineEvent> Matches::Previous(Cursor cursor) const {
  std::optional<TimelineEvent> best;
  std::pair<bool, Cursor> best_rank;
  for (const Lane& lane : lanes_) {
    const uint32_t before = lane.CountBefore(cursor);
    const TimelineEvent event = lane.At((before == 0 ? lane.matches.count() : before) - 1);
    const std::pair rank(before > 0, Cursor::Before(event));
    if (best && rank < best_rank) continue;
    best = event;
    best_rank = rank;
  }
  return best;
}

std::vector<uint64_t> Matches::Histogram(double duration_ns, uint32_t bins) const {
  std::vector<uint64_t> counts(bins);
  for (const auto& [track, lane, matches] : lanes_) {
    // From a nanosecond early, lest rounding lose the session's first event.
    for (const Slice& slice :
         track->index().Draw(lane, track->ToTraceTime(-1), track->ToTraceTime(duration_ns), bins)) {
      counts[slice.x] += matches.CountIn(slice);
    }
  }
  return counts;
}

}  // namespace fleetprof
