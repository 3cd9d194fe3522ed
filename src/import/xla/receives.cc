#include "import/xla/receives.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "import/xla/host_labels.h"

namespace fleetprof {
namespace {

struct Ends {
  std::string name;
  std::optional<Picos> begin;
  std::optional<Picos> end;
};

bool IsEitherEnd(const EventType& type) {
  return type.name.starts_with("ExecutorState::ProcessAsync::");
}

absl::Status AddEnds(const Trace& trace, size_t plane, size_t track_index,
                     absl::flat_hash_map<int64_t, Ends>& by_context) {
  const Track& track = trace.planes[plane].tracks[track_index];
  constexpr std::string_view kWanted[] = {"kernel_type", "name", "_p", "_c"};
  return trace.VisitEvents(plane, track_index, kWanted, [&](size_t event, auto found) {
    if (found[0].Text() != "_Recv" && found[0].Text() != "_HostRecv") return;
    if (const std::optional<int64_t> produced = found[2].Integer()) {
      by_context[*produced].name = ToValidUtf8(found[1].Text());
      by_context[*produced].begin = track.start[event];
    } else if (const std::optional<int64_t> consumed = found[3].Integer()) {
      by_context[*consumed].end = track.end(event);
    }
  });
}

}  // namespace

absl::StatusOr<std::vector<Receive>> FindReceives(const HostModel& model) {
  const Trace& trace = model.trace;
  absl::flat_hash_map<int64_t, Ends> by_context;
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    // The pool of an argument's texts is also that of its names.
    if (!trace.details->MayHave(p, "_Recv") && !trace.details->MayHave(p, "_HostRecv")) continue;
    std::vector<char> is_end(plane.types.size());
    std::ranges::transform(plane.types, is_end.begin(), IsEitherEnd);
    for (size_t t = 0; t < plane.tracks.size(); ++t) {
      if (std::ranges::any_of(plane.tracks[t].type, [&](uint32_t type) { return is_end[type]; })) {
        FP_RETURN_IF_ERROR(AddEnds(trace, p, t, by_context));
      }
    }
  }
  std::vector<Receive> receives;
  if (by_context.empty()) return receives;
  const HostSetting setting = SettingOf(model);
  for (auto& [context, ends] : by_context) {
    if (!ends.begin || !ends.end || *ends.end < *ends.begin) continue;
    receives.push_back(
        {ends.name + ":_Recv", ActivityOfRendezvous(ends.name, setting), {*ends.begin, *ends.end}});
  }
  std::ranges::sort(receives, {}, [](const Receive& receive) {
    return std::tie(receive.span.begin, receive.span.end, receive.name);
  });
  return receives;
}

}  // namespace fleetprof
