#include "analysis/host/track_meter.h"

#include <map>
#include <numeric>

#include "base/parallel.h"
#include "model/nesting.h"
#include "model/stretches.h"

namespace fleetprof {
namespace {

bool IsMeasured(const LabelledTrack& labelled, const Label& label, bool only_ops) {
  return label.op != kNoOp ||
         (!only_ops && labelled.plane->kind == Plane::Kind::kHost && !label.is_noise &&
          (!label.is_python_frame || labelled.drives_steps()));
}

// Neighbours in a vector are written by different cores, so they share no cache line.
class alignas(64) TrackMeter {
 public:
  TrackMeter(const LabelledTrack& labelled, const Periods& of_work, const Periods& of_others,
             bool only_ops)
      : labelled_(labelled),
        periods_{&of_others, &of_work},
        only_ops_(only_ops),
        slice_count_(of_work.slices()),
        slot_of_(labelled.labels.size(), kNoSlot) {}

  void Add(TrackStretch stretch) {
    const Track& track = *labelled_.track;
    Nesting<Place> nesting(track);
    std::array<Cursor, 2> cursors = {Cursor{periods_[0]->windows.list},
                                     Cursor{periods_[1]->windows.list}};
    std::span<const Overrun> overruns = track.OverrunsFrom(stretch.begin);
    size_t overrunning = overruns.empty() ? SIZE_MAX : overruns[0].event;
    const bool may_continue = !track.continues.empty();
    // Held apart, since the compiler would read the track's columns anew after each sum.
    const Picos* const starts = track.start.begin();
    const Picos* const durations = track.duration.begin();
    const Picos* const own_durations = track.OwnDurations().begin();
    const uint32_t* const types = track.type.begin();
    const bool has_slices = slice_count_ > 0;
    for (size_t i = stretch.begin; i < stretch.end; ++i) {
      const uint32_t index = SlotOf(types[i]);
      if (index == kIgnored) continue;
      Slot& slot = slots_[index];
      const Interval span{starts[i], starts[i] + durations[i]};
      Cursor& cursor = cursors[slot.label.is_op];
      if (span.begin >= cursor.until) cursor.MoveTo(span.begin);
      const bool is_whole = slot.family == Family::kOps || span.end <= cursor.until;
      const Place place{index, is_whole ? cursor.part : kAcross, cursor.window};

      Picos time = own_durations[i];
      if (i == overrunning) [[unlikely]] {
        time += overruns[0].length;
        overruns = overruns.subspan(1);
        overrunning = overruns.empty() ? SIZE_MAX : overruns[0].event;
      }
      Sum& sum = place.part == kInside ? slot.inside : edges_[index].sums[place.part];
      ++sum.events;
      if (may_continue) sum.continuing += track.continues[i];
      sum.total += static_cast<double>(time);
      if (place.part == kAcross || has_slices) Spread(place, span, time);
      nesting.Enter(i, slot.label, slot.family, place,
                    [&](Place parent, Interval part, Picos taken) {
                      (parent.part == kInside ? slots_[parent.slot].inside
                                              : edges_[parent.slot].sums[parent.part])
                          .taken += static_cast<double>(taken);
                      if (parent.part == kAcross || has_slices) Spread(parent, part, -taken);
                    });
    }
  }

  void AddTotals() {
    for (const AggregatedEvent& event : labelled_.track->aggregated) {
      const uint32_t index = SlotOf(event.type);
      if (index == kIgnored) continue;
      Sum& sum = edges_[index].sums[kOutside];
      sum.events += event.occurrences;
      sum.total += static_cast<double>(event.duration);
      sum.taken += static_cast<double>(event.duration - event.self);
    }
  }

  // `places` gives, by type, one more than the index of its entry in `all`.
  void AddTo(std::vector<TypeTimes>& all, std::vector<uint32_t>& places) const {
    for (size_t index = 0; index < slots_.size(); ++index) {
      const Slot& slot = slots_[index];
      if (places[slot.type] == 0) {
        all.push_back({.type = slot.type, .slices = std::vector<double>(slice_count_)});
        places[slot.type] = all.size();
      }
      TypeTimes& times = all[places[slot.type] - 1];
      for (const Sum& sum : edges_[index].sums) times.all.Add(sum.ToTimes());
      times.all.Add(slot.inside.ToTimes());
      times.inside.Add(slot.inside.ToTimes());
      times.inside.self += edges_[index].across_inside;
      for (size_t i = 0; i < slice_count_; ++i)
        times.slices[i] += slices_[index * slice_count_ + i];
    }
  }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;
  static constexpr uint32_t kIgnored = UINT32_MAX - 1;

  // Where an event lies. Only a span can lie across the edge of a window.
  enum Part : uint32_t { kOutside, kAcross, kInside };

  struct Sum {
    uint64_t events = 0;
    uint64_t continuing = 0;
    double total = 0;
    double taken = 0;  // By the events inside them.

    Times ToTimes() const { return {events, events - continuing, total, total - taken}; }
  };

  // All that most events need, in one cache line.
  struct alignas(64) Slot {
    Label label;
    Family family;
    uint32_t type;
    Sum inside{};
  };

  struct Edges {
    std::array<Sum, 2> sums{};  // By Part.
    double across_inside = 0;   // The self time of the second that lies in the windows.
  };

  struct Place {
    uint32_t slot;
    Part part;
    uint32_t window;
  };

  // The window, or the gap before one, that the latest event started in.
  struct Cursor {
    std::span<const Interval> windows;
    uint32_t window = 0;
    Part part = kOutside;
    Picos until = INT64_MIN;

    void MoveTo(Picos time) {
      while (window < windows.size() && windows[window].end <= time) ++window;
      part = window < windows.size() && windows[window].begin <= time ? kInside : kOutside;
      until = window == windows.size() ? INT64_MAX
              : part == kInside        ? windows[window].end
                                       : windows[window].begin;
    }
  };

  uint32_t SlotOf(uint32_t type) {
    return slot_of_[type] == kNoSlot ? NewSlot(type) : slot_of_[type];
  }

  [[gnu::noinline]] uint32_t NewSlot(uint32_t type) {
    const Label& label = labelled_.labels[type];
    if (!IsMeasured(labelled_, label, only_ops_)) return slot_of_[type] = kIgnored;
    slots_.reserve(labelled_.track->types_used.size());
    edges_.reserve(slots_.capacity());
    edges_.emplace_back();
    slots_.push_back(
        {label, label.is_python_frame ? Family::kPythonFunctions : FamilyOf(label), type});
    slices_.resize(slots_.size() * slice_count_);
    return slot_of_[type] = slots_.size() - 1;
  }

  // Gives some `self` time, which is that of the `span`, to the slices and windows that it lies in.
  void Spread(Place place, Interval span, Picos self) {
    if (place.part == kInside) AddToSlice(place.slot, place.window, self);
    if (place.part == kAcross) SpreadAcross(place.slot, span, self < 0 ? -1 : 1);
  }

  [[gnu::noinline]] void SpreadAcross(uint32_t slot, Interval span, int sign) {
    periods_[0]->windows.Clip(span, [&](size_t window, Interval part) {
      edges_[slot].across_inside += static_cast<double>(sign * part.length());
      if (slice_count_ > 0) AddToSlice(slot, window, sign * part.length());
    });
  }

  void AddToSlice(uint32_t slot, size_t window, Picos self) {
    slices_[slot * slice_count_ + periods_[slots_[slot].label.is_op]->slice_of[window]] +=
        static_cast<double>(self);
  }

  const LabelledTrack& labelled_;
  const std::array<const Periods*, 2> periods_;  // By whether the event is the job's own op.
  const bool only_ops_;
  const size_t slice_count_;
  std::vector<uint32_t> slot_of_;  // By type.
  std::vector<Slot> slots_;
  std::vector<Edges> edges_;    // Beside the slots.
  std::vector<double> slices_;  // For each slot in turn.
};

}  // namespace

std::vector<TypeTimes> MeterTrack(const LabelledTrack& labelled, const Periods& of_work,
                                  const Periods& of_others, bool only_ops) {
  if (!labelled.HasLabel([&](const Label& label) { return IsMeasured(labelled, label, only_ops); }))
    return {};
  const std::vector<TrackStretch> stretches =
      StretchesOf(*labelled.track, StretchLength(labelled.labels.size() * (1 + of_work.slices())));
  std::vector<TrackMeter> meters(stretches.size(),
                                 TrackMeter(labelled, of_work, of_others, only_ops));
  ParallelFor(meters.size(), [&](size_t i) { meters[i].Add(stretches[i]); });
  meters[0].AddTotals();
  std::vector<TypeTimes> all;
  all.reserve(labelled.track->types_used.size());
  std::vector<uint32_t> places(labelled.labels.size());
  for (const TrackMeter& meter : meters) meter.AddTo(all, places);
  return all;
}

std::vector<std::vector<TypeTimes>> MeterTracks(
    std::span<const LabelledTrack> tracks, const HostSteps& steps,
    const std::function<Periods(const Steps&)>& periods_of) {
  std::map<size_t, std::pair<Periods, Periods>> periods;
  for (const LabelledTrack& labelled : tracks) {
    const size_t plane = labelled.plane_index;
    if (!periods.contains(plane))
      periods[plane] = {periods_of(steps.OfWork(plane)), periods_of(steps.On(plane))};
  }
  // The longest first, so that no core is left alone with one at the end.
  std::vector<size_t> order(tracks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater<>(), [&](size_t i) { return tracks[i].track->size(); });
  std::vector<std::vector<TypeTimes>> measured(tracks.size());
  ParallelFor(tracks.size(), [&](size_t turn) {
    const size_t i = order[turn];
    const auto& [of_work, of_others] = periods.at(tracks[i].plane_index);
    measured[i] = MeterTrack(tracks[i], of_work, of_others);
  });
  return measured;
}

}  // namespace fleetprof
