// The one fold of time by op, device and step. The report, the op tables and `diff` all come from
// it.
#pragma once

#include <functional>

#include "model/steps.h"
#include "model/tracks.h"

namespace fleetprof {

// In picoseconds. Doubles, since overlapping events can add up to more than 2^63.
struct Times {
  uint64_t events = 0;
  uint64_t calls = 0;  // The events that begin an execution of their op, or of the framework's.
  double total = 0;
  double self = 0;

  uint64_t Executions(const Label& label) const { return label.is_bare_kernel ? events : calls; }
  void Add(const Times& other) {
    events += other.events;
    calls += other.calls;
    total += other.total;
    self += other.self;
  }
};

// The times that a question is about, such as some steps.
struct Periods {
  Windows windows;
  // Beside the windows, if the self times are wanted by slices of them. It does not fall.
  std::vector<uint32_t> slice_of;

  size_t slices() const { return slice_of.empty() ? 0 : slice_of.back() + 1; }
};

struct TypeTimes {
  uint32_t type;
  Times all;
  // An op counts, whole, in the window in which it starts. A span may last for many steps, so it
  // counts with the part of its time that lies in each.
  Times inside;
  std::vector<double> slices;  // Of `inside.self`.
};

// For each type that occurs. The job's own ops are held against `of_work`, and all else against
// `of_others`, which has as many slices.
std::vector<TypeTimes> MeterTrack(const LabelledTrack& labelled, const Periods& of_work,
                                  const Periods& of_others, bool only_ops = false);

// MeterTrack for each of the `tracks`, in parallel. `periods_of` is given the steps as a plane
// meets them.
std::vector<std::vector<TypeTimes>> MeterTracks(
    std::span<const LabelledTrack> tracks, const HostSteps& steps,
    const std::function<Periods(const Steps&)>& periods_of);

}  // namespace fleetprof
