#include "analysis/host/track_meter.h"

#include "base/parallel.h"
#include "model/nesting.h"
#include "model/stretches.h"

namespace fleetprof {
namespace {

// Neighbours in a vector are written by different cores, so they share no cache line.
class alignas(64) TrackMeter {
 public:
  TrackMeter(const LabelledTrack& labelled, const Periods& of_work, const Periods& of_others,
             bool only_ops)
      : labelled_(labelled),
        periods_{&of_others, &of_work},
        only_ops_(only_ops),
        slots_(labelled.labels.size(), kNoSlot) {}

  void Add(TrackStretch stretch) {
    const Track& track = *labelled_.track;
    Nesting<Place> nesting(track);
    std::span<const Overrun> overruns = track.OverrunsFrom(stretch.begin);
    // For each set of periods, its first window that is not over.
    std::array<size_t, 2> next{};
    for (size_t i = stretch.begin; i < stretch.end; ++i) {
      const uint32_t slot = SlotOf(track.type[i]);
      if (slot == kIgnored) continue;
      const Label& label = labelled_.LabelOf(i);
      const Interval span = labelled_.SpanOf(i);
      const std::vector<Interval>& windows = periods_[label.is_op]->windows.list;
      size_t& window = next[label.is_op];
      while (window < windows.size() && windows[window].end <= span.begin) ++window;
      const bool is_inside = window < windows.size() && windows[window].begin <= span.begin;
      const bool is_whole = label.op != kNoOp || (is_inside && span.end <= windows[window].end);
      const Place place{slot, !is_whole   ? kAcross
                              : is_inside ? static_cast<uint32_t>(window)
                                          : kOutside};

      Picos time = track.OwnDuration(i);
      if (!overruns.empty() && overruns[0].event == i) {
        time += overruns[0].length;
        overruns = overruns.subspan(1);
      }
      const Times one{1, !track.Continues(i), static_cast<double>(time)};
      times_[slot].all.Add(one);
      if (is_inside) times_[slot].inside.Add(one);
      Charge(place, span, time);
      nesting.Enter(
          i, label, label.is_python_frame ? Family::kPythonFunctions : FamilyOf(label), place,
          [&](Place parent, Interval part, Picos taken) { Charge(parent, part, -taken); });
    }
  }

  void Add(const TrackMeter& other) {
    for (const TypeTimes& part : other.times_) {
      TypeTimes& times = times_[SlotOf(part.type)];
      times.all.Add(part.all);
      times.inside.Add(part.inside);
      for (size_t i = 0; i < part.slices.size(); ++i) times.slices[i] += part.slices[i];
    }
  }

  std::vector<TypeTimes> Finish() && {
    for (const AggregatedEvent& event : labelled_.track->aggregated) {
      if (const uint32_t slot = SlotOf(event.type); slot != kIgnored) {
        times_[slot].all.Add({event.occurrences, event.occurrences,
                              static_cast<double>(event.duration),
                              static_cast<double>(event.self)});
      }
    }
    return std::move(times_);
  }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;
  static constexpr uint32_t kIgnored = UINT32_MAX - 1;
  static constexpr uint32_t kOutside = UINT32_MAX;
  static constexpr uint32_t kAcross = UINT32_MAX - 1;

  // Where an event's time goes.
  struct Place {
    uint32_t slot;
    uint32_t window;
  };

  uint32_t SlotOf(uint32_t type) { return slots_[type] == kNoSlot ? NewSlot(type) : slots_[type]; }

  [[gnu::noinline]] uint32_t NewSlot(uint32_t type) {
    const Label& label = labelled_.labels[type];
    const bool is_span = !only_ops_ && labelled_.plane->kind == Plane::Kind::kHost &&
                         !label.is_noise && (!label.is_python_frame || labelled_.drives_steps());
    if (label.op == kNoOp && !is_span) return slots_[type] = kIgnored;
    times_.push_back({.type = type, .slices = std::vector<double>(periods_[1]->slices())});
    return slots_[type] = times_.size() - 1;
  }

  [[gnu::always_inline]] void Charge(Place place, Interval part, Picos self) {
    TypeTimes& times = times_[place.slot];
    times.all.self += static_cast<double>(self);
    if (place.window < kAcross) ChargeWindow(times, place.window, self);
    if (place.window == kAcross) ChargeAcross(times, part, self < 0 ? -1 : 1);
  }

  [[gnu::always_inline]] void ChargeWindow(TypeTimes& times, size_t window, Picos self) const {
    times.inside.self += static_cast<double>(self);
    if (times.slices.empty()) return;
    times.slices[periods_[labelled_.labels[times.type].is_op]->slice_of[window]] +=
        static_cast<double>(self);
  }

  [[gnu::noinline]] void ChargeAcross(TypeTimes& times, Interval span, int sign) const {
    periods_[0]->windows.Clip(span, [&](size_t window, Interval part) {
      ChargeWindow(times, window, sign * part.length());
    });
  }

  const LabelledTrack& labelled_;
  const std::array<const Periods*, 2> periods_;  // By whether the event is the job's own op.
  const bool only_ops_;
  std::vector<uint32_t> slots_;  // By type, an index into times_.
  std::vector<TypeTimes> times_;
};

}  // namespace

std::vector<TypeTimes> MeterTrack(const LabelledTrack& labelled, const Periods& of_work,
                                  const Periods& of_others, bool only_ops) {
  const bool wants_spans = !only_ops && labelled.plane->kind == Plane::Kind::kHost;
  if (!wants_spans &&
      std::ranges::all_of(labelled.labels, [](const Label& label) { return label.op == kNoOp; }))
    return {};
  const std::vector<TrackStretch> stretches =
      StretchesOf(*labelled.track, StretchLength(labelled.labels.size() * (1 + of_work.slices())));
  std::vector<TrackMeter> meters(stretches.size(),
                                 TrackMeter(labelled, of_work, of_others, only_ops));
  ParallelFor(meters.size(), [&](size_t i) { meters[i].Add(stretches[i]); });
  for (size_t i = 1; i < meters.size(); ++i) meters[0].Add(meters[i]);
  return std::move(meters[0]).Finish();
}

}  // namespace fleetprof
