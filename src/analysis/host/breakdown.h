// Where a host's time goes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/host_model.h"
#include "model/steps.h"

namespace fleetprof {

struct LabelledSpan;

// Milliseconds. Each instant goes to one of the parts, so they add up to the length of the window.
struct Breakdown {
  double compute = 0;
  double collectives = 0;
  double input = 0;
  double device_to_device = 0;
  double copies = 0;
  double compile = 0;
  double idle = 0;
  // All time inside collectives, also that which compute hides. It is not one of the parts.
  double inside_collectives = 0;

  double Total() const;
  void Add(const Breakdown& other, double weight);
};

struct BreakdownPart {
  double Breakdown::* time;
  std::string_view key;    // In JSON and tables, before "_ms".
  std::string_view words;  // In a sentence.
  std::string_view meaning;
};

inline constexpr std::array<BreakdownPart, 7> kBreakdownParts = {{
    {&Breakdown::compute, "compute", "compute", "Ops and kernels"},
    {&Breakdown::collectives, "collectives", "collectives", "Collectives that no compute hides"},
    {&Breakdown::input, "input", "waiting for input", "Waiting for input"},
    {&Breakdown::device_to_device, "device_to_device", "device-to-device transfers",
     "Sends, receives and copies from device to device"},
    {&Breakdown::copies, "copies", "copies", "Other copies"},
    {&Breakdown::compile, "compile", "compilation", "Waiting for the compiler"},
    {&Breakdown::idle, "idle", "idle time", "No op is running"},
}};

const BreakdownPart& LargestPart(const Breakdown& times);

// Of one unit, or the mean over a host's units.
struct HostBreakdown {
  std::vector<Breakdown> steps;
  Breakdown capture;  // Without the time in which the profiler starts and stops.
};

// One for each unit.
std::vector<HostBreakdown> BreakDownUnits(const HostModel& model, const HostSteps& steps,
                                          std::span<const LabelledSpan> unspanned);

// Nothing if there are no units.
std::optional<HostBreakdown> MeanOfUnits(std::span<const HostBreakdown> units);

}  // namespace fleetprof
