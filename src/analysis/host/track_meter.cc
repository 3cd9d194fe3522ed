#include "analysis/host/track_meter.h"

#include <algorithm>
#include <array>

#include "model/stretches.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

using Family = TypeTime::Family;
using enum TypeTime::Family;

Family FamilyOf(const LabelledTrack& labelled, uint32_t type) {
  const Label& label = labelled.labels[type];
  if (label.is_op) return kOps;
  if (labelled.plane->kind != Plane::Kind::kHost) return kIgnored;
  if (!label.is_python_frame) return kSpans;
  // A built-in, such as "$time sleep", says less than the function that calls it.
  const bool has_source = labelled.plane->types[type].name.find(".py:") != std::string_view::npos;
  return has_source && labelled.drives_steps ? kPythonFunctions : kIgnored;
}

// Neighbours in a vector are written by different cores, so they share no cache line.
class alignas(64) TrackMeter {
 public:
  TrackMeter(const LabelledTrack& labelled, Interval steps, std::span<const Picos> edges)
      : labelled_(labelled),
        steps_(steps),
        edges_(edges),
        slots_(labelled.labels.size(), kNoSlot) {}

  void Add(const Overrun& overrun) {
    Charge(SlotOf(labelled_.track->type[overrun.event]), overrun.span, 1);
  }

  void Add(TrackStretch stretch) {
    const Track& track = *labelled_.track;
    auto retimed = track.retimed.begin();
    if (track.stored_index.empty())
      retimed = std::ranges::lower_bound(track.retimed, stretch.begin, {}, &Retimed::stored_index);
    for (size_t i = stretch.begin; i < stretch.end; ++i) {
      const uint32_t slot = SlotOf(track.type[i]);
      Picos true_duration = track.duration[i];
      if (retimed != track.retimed.end() && !track.stored_index.empty()) {
        true_duration = track.TrueDuration(i);
      } else if (retimed != track.retimed.end() && retimed->stored_index == i) {
        true_duration = retimed++->duration;
      }
      if (track.duration[i] > 0) {
        const bool is_retimed = true_duration != track.duration[i];
        Enter(slot, {track.start[i], track.end(i)},
              is_retimed ? static_cast<double>(true_duration) / track.duration[i] : 1);
      } else {
        ++times_[slot].count;
        // A stretched op squeezes those after it down to nothing.
        if (true_duration > 0) Charge(slot, {track.start[i], track.start[i] + 1}, true_duration);
      }
    }
  }

  void Add(const TrackMeter& other) {
    for (const TypeTime& part : other.times_) {
      TypeTime& time = times_[SlotOf(part.type)];
      time.count += part.count;
      time.count_in_steps += part.count_in_steps;
      time.self += part.self;
      time.self_in_steps += part.self_in_steps;
      for (size_t i = 0; i < part.slices.size(); ++i) time.slices[i] += part.slices[i];
    }
  }

  std::vector<TypeTime> Finish() && {
    for (const AggregatedEvent& event : labelled_.track->aggregated) {
      TypeTime& time = times_[SlotOf(event.type)];
      time.count += event.occurrences;
      time.self += static_cast<double>(event.duration);
    }
    return std::move(times_);
  }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  struct Open {
    uint32_t slot;
    Picos end;
    Picos children_end;
  };

  uint32_t SlotOf(uint32_t type) { return slots_[type] == kNoSlot ? NewSlot(type) : slots_[type]; }

  [[gnu::noinline]] uint32_t NewSlot(uint32_t type) {
    slots_[type] = times_.size();
    times_.push_back({type, FamilyOf(labelled_, type)});
    if (!edges_.empty()) times_.back().slices.resize(edges_.size() - 1);
    return slots_[type];
  }

  // `scale` turns the span's length into its time on the device's own clock.
  [[gnu::always_inline]] void Enter(uint32_t slot, Interval span, double scale) {
    const Family family = times_[slot].family;
    if (family == kIgnored) return;
    ++times_[slot].count;
    times_[slot].count_in_steps += steps_.Holds(span.begin);
    Charge(slot, span, scale);
    // An op is no part of the own time of the span that runs it.
    if (family == kOps) TakeFromParent(open_[kSpans], span, scale);
    // Kernels of one stream may overlap, but none is another's child.
    if (labelled_.plane->kind == Plane::Kind::kGpu) return;
    TakeFromParent(open_[family], span, scale);
    open_[family].push_back({slot, span.end, span.begin});
  }

  [[gnu::always_inline]] void TakeFromParent(std::vector<Open>& open, Interval span, double scale) {
    while (!open.empty() && open.back().end < span.end) open.pop_back();
    if (open.empty()) return;
    Open& parent = open.back();
    // Where children overlap each other, the parent loses that time once.
    if (span.end <= parent.children_end) return;
    Charge(parent.slot, {std::max(span.begin, parent.children_end), span.end}, -scale);
    parent.children_end = span.end;
  }

  [[gnu::always_inline]] void Charge(uint32_t slot, Interval span, double factor) {
    const Picos in_steps = std::min(span.end, steps_.end) - std::max(span.begin, steps_.begin);
    times_[slot].self += factor * span.length();
    times_[slot].self_in_steps += factor * std::max<Picos>(in_steps, 0);
    if (!edges_.empty() && in_steps > 0) ChargeSlices(times_[slot].slices, span, factor);
  }

  [[gnu::noinline]] void ChargeSlices(std::vector<double>& slices, Interval span,
                                      double factor) const {
    size_t i = std::ranges::upper_bound(edges_.subspan(1), span.begin) - (edges_.begin() + 1);
    for (; i < slices.size() && edges_[i] < span.end; ++i) {
      const Picos inside = std::min(span.end, edges_[i + 1]) - std::max(span.begin, edges_[i]);
      slices[i] += factor * inside;
    }
  }

  const LabelledTrack& labelled_;
  const Interval steps_;
  const std::span<const Picos> edges_;
  std::vector<uint32_t> slots_;  // By type, an index into times_.
  std::vector<TypeTime> times_;
  std::array<std::vector<Open>, kIgnored> open_;
};

}  // namespace

std::vector<TypeTime> MeterTrack(const Trace& trace, const LabelledTrack& labelled,
                                 std::span<const Overrun> overruns, Interval steps,
                                 std::span<const Picos> edges) {
  const bool on_device = labelled.plane->kind != Plane::Kind::kHost;
  if (on_device && std::ranges::none_of(labelled.labels, &Label::is_op)) return {};
  const std::vector<TrackStretch> stretches =
      StretchesOf(*labelled.track, StretchLength(labelled.labels.size() * (1 + edges.size())));
  std::vector<TrackMeter> meters(stretches.size(), TrackMeter(labelled, steps, edges));
  for (const Overrun& each : overruns) {
    if (&trace.planes[each.plane].tracks[each.track] == labelled.track) meters[0].Add(each);
  }
  ParallelFor(meters.size(), [&](size_t i) { meters[i].Add(stretches[i]); });
  for (size_t i = 1; i < meters.size(); ++i) meters[0].Add(meters[i]);
  return std::move(meters[0]).Finish();
}

std::optional<Contributor> ContributorOf(const LabelledTrack& labelled, const TypeTime& time) {
  using Place = Contributor::Place;
  const Activity activity = labelled.labels[time.type].activity;
  const EventType& type = labelled.plane->types[time.type];
  if (time.self_in_steps <= 0 || activity == Activity::kStep || activity == Activity::kCollective) {
    return std::nullopt;
  }
  if (time.family == kOps) return Contributor{Place::kOp, std::string(OpName(type)), activity};
  if (time.family == kPythonFunctions) {
    return Contributor{Place::kPythonFunction, std::string(type.name.substr(1)), activity};
  }
  return Contributor{labelled.drives_steps ? Place::kStepThread : Place::kOtherThread,
                 std::string(type.long_name), activity};
}

}  // namespace fleetprof
