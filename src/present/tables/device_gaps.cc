#include "analysis/host/device_gaps.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct GapTotals {
  std::string device;
  std::string stream;  // Empty for the whole device.
  GapCause cause;
  uint64_t count = 0;
  double time = 0;
  double all_time = 0;  // Of the stream's gaps.
  Interval longest{};
  std::string next;
};

using GapList = std::vector<GapTotals>;

void AddGaps(const DeviceQueues& device, std::string_view stream, std::span<const QueuedWork> work,
             const Windows& window, GapList& list) {
  std::map<GapCause, GapTotals> by_cause;
  double all_time = 0;
  ForEachGap(work, device.usual, [&](Interval gap, GapCause cause, const QueuedWork& next) {
    window.Clip(gap, [&](size_t, Interval part) {
      if (part.length() == 0) return;
      GapTotals& totals = by_cause[cause];
      ++totals.count;
      totals.time += static_cast<double>(part.length());
      all_time += static_cast<double>(part.length());
      if (part.length() > totals.longest.length())
        std::tie(totals.longest, totals.next) = std::pair(part, next.name);
    });
  });
  const size_t first = list.size();
  for (auto& [cause, totals] : by_cause) {
    std::tie(totals.device, totals.stream, totals.cause, totals.all_time) =
        std::tuple(device.name, stream, cause, all_time);
    list.push_back(std::move(totals));
  }
  std::ranges::stable_sort(std::span(list).subspan(first), std::greater(), &GapTotals::time);
}

absl::StatusOr<GapList> MapGaps(const HostView& host) {
  GapList list;
  for (const DeviceQueues& device : FindLaunchQueues(host.model)) {
    const Windows& window = host.WindowOfWork(device.plane);
    AddGaps(device, "", device.AllWork(), window, list);
    if (device.queues.size() == 1) continue;
    for (const LaunchQueue& queue : device.queues)
      AddGaps(device, queue.name, queue.work, window, list);
  }
  return list;
}

absl::StatusOr<Answer> ReduceGaps(const SessionView&, std::span<const HostPart<GapList>> hosts) {
  Answer answer;
  for (const HostPart<GapList>& host : hosts) {
    for (const GapTotals& gaps : host.part) {
      answer.rows.push_back({host.host.name, gaps.device, gaps.stream.empty() ? "all" : gaps.stream,
                             NameOf(gaps.cause), gaps.count, ToMs(gaps.time),
                             gaps.time / gaps.all_time, ToMs(gaps.longest.length()),
                             host.SessionMs(gaps.longest.begin), TextOrNone(gaps.next)});
    }
  }
  return answer;
}

}  // namespace

TableDefinition DeviceGapsTable() {
  return {
      .name = "device_gaps",
      .question = "Why does a device have nothing to do?",
      .why_empty = "no device ran kernels or programs with a gap between them",
      .columns =
          {{"host", Unit::kText, "The name of its file"},
           {"device", Unit::kText, "Such as `GPU:0`"},
           {"stream", Unit::kText,
            "`all` for the gaps of the whole device; then each stream's own, if it has several"},
           {"cause", Unit::kText, "`late launch`, `dependency`, `launch overhead` or `unknown`"},
           {"count", Unit::kCount, "Gaps that have this cause, in whole or in part"},
           {"total_ms", kMs, "Those parts, summed"},
           {"share", Unit::kShare, "Of the stream's gaps"},
           {"longest_ms", kMs, "The longest part"},
           {"longest_start_ms", kMs, "When it began, since the session's first event", kDetail},
           {"next", Unit::kLongText, "The kernel or program that ended it"}},
      .recipe = {MapGaps, ReduceGaps},
      .reads_all_hosts = true};
}

}  // namespace fleetprof
