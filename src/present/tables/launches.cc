#include <absl/container/flat_hash_map.h>
#include "analysis/host/launch_queues.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct LaunchTotals {
  uint64_t count = 0;
  uint64_t shorter_than_call = 0;
  double call = 0;
  double run = 0;
  double delay = 0;
  Picos longest_call = 0;
  Picos longest_delay = 0;

  void Add(const LaunchTotals& other) {
    count += other.count;
    shorter_than_call += other.shorter_than_call;
    call += other.call;
    run += other.run;
    delay += other.delay;
    longest_call = std::max(longest_call, other.longest_call);
    longest_delay = std::max(longest_delay, other.longest_delay);
  }
};

using LaunchesByName = std::map<std::string, LaunchTotals, std::less<>>;

absl::StatusOr<LaunchesByName> MapLaunches(const HostView& host) {
  absl::flat_hash_map<std::string_view, LaunchTotals> by_name;
  for (const DeviceQueues& device : FindLaunchQueues(host.model)) {
    for (const LaunchQueue& queue : device.queues) {
      for (const auto& [span, launch, call, name] : queue.work) {
        if (launch != QueuedWork::Launch::kRecorded ||
            !host.WindowOfWork(device.plane).Holds(span.begin))
          continue;
        const Picos delay = std::max<Picos>(span.begin - call.end, 0);
        by_name[name].Add({1, span.length() < call.length(), static_cast<double>(call.length()),
                           static_cast<double>(span.length()), static_cast<double>(delay),
                           call.length(), delay});
      }
    }
  }
  return LaunchesByName(by_name.begin(), by_name.end());
}

absl::StatusOr<Answer> ReduceLaunches(const SessionView&,
                                      std::span<const HostPart<LaunchesByName>> hosts) {
  std::map<std::string_view, LaunchTotals> all;
  for (const HostPart<LaunchesByName>& host : hosts) {
    for (const auto& [name, totals] : host.part) all[name].Add(totals);
  }
  std::vector<std::pair<std::string_view, LaunchTotals>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& row) { return row.second.count; });
  Answer answer;
  for (const auto& [name, totals] : sorted) {
    const auto count = static_cast<double>(totals.count);
    answer.rows.push_back({totals.count, ToUs(totals.call) / count, ToUs(totals.delay) / count,
                           ToUs(totals.run) / count, totals.shorter_than_call,
                           ToUs(static_cast<double>(totals.longest_call)),
                           ToUs(static_cast<double>(totals.longest_delay)), TextOrNone(name)});
  }
  return answer;
}

}  // namespace

TableDefinition LaunchesTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {
      .name = "launches",
      .question =
          "What does it cost to launch each kernel or program, and how long does it then wait?",
      .why_empty = "no work on a device has a recorded launch",
      .columns =
          {{"count", Unit::kCount, "Those whose launch is recorded, on all devices"},
           {"call_us", kUs, "The mean length of the host's call; the kernels of a graph share one"},
           {"delay_us", kUs, "The mean time from the call's return to the start on the device"},
           {"run_us", kUs, "The mean time on the device"},
           {"shorter_than_call", Unit::kCount, "Those that ran for less time than their call took"},
           {"max_call_us", kUs, "The longest call", kDetail},
           {"max_delay_us", kUs, "The longest delay", kDetail},
           {"name", Unit::kLongText, "The kernel, copy or program"}},
      .recipe = {MapLaunches, ReduceLaunches},
      .needs_only_steps = true};
}

}  // namespace fleetprof
