#include "import/xla/overruns.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "model/stretches.h"

namespace fleetprof {
namespace {

constexpr std::string_view kMarkPrefix = "end: ";

// What a type of event is to the search. An op and its mark have the same `name`.
struct Part {
  enum Kind : uint8_t { kOther, kOp, kExecutor, kMark, kTaskStart, kTaskStop };
  static constexpr uint32_t kNoName = UINT32_MAX;

  Kind kind = kOther;
  uint32_t name = kNoName;  // Only for ops that compute by themselves.
};

std::vector<Part> PartsOf(const Plane& plane, std::span<const Label> labels) {
  std::vector<Part> parts(plane.types.size());
  absl::flat_hash_map<std::string_view, uint32_t> names;
  for (size_t i = 0; i < parts.size(); ++i) {
    const EventType& type = plane.types[i];
    if (type.name == "ThunkExecutor::Execute") parts[i].kind = Part::kExecutor;
    if (type.name == "ThreadpoolListener::StartRegion") parts[i].kind = Part::kTaskStart;
    if (type.name == "ThreadpoolListener::StopRegion") parts[i].kind = Part::kTaskStop;
    if (type.op.empty() || !labels[i].is_op) continue;
    parts[i].kind = Part::kOp;
    if (labels[i].activity != Activity::kCompute || labels[i].yields) continue;
    parts[i].name = names.try_emplace(type.name, names.size()).first->second;
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string_view name = plane.types[i].name;
    if (!name.starts_with(kMarkPrefix)) continue;
    const auto op = names.find(name.substr(kMarkPrefix.size()));
    if (op != names.end()) parts[i] = {Part::kMark, op->second};
  }
  return parts;
}

// An op's start, or the time when one was done.
struct Occurrence {
  Picos time;
  bool is_mark;
  uint32_t name;
  size_t track;
  size_t event;
  Picos marked = 0;  // When a mark itself was made.

  auto operator<=>(const Occurrence&) const = default;
};

// The thread that finishes an op first runs those that waited for it, and then marks it. So an op
// was done when the first of those began: the first op or executor of the pool's current task.
class PoolTask {
 public:
  void See(Part part, Picos start) {
    if (part.kind == Part::kTaskStart || part.kind == Part::kTaskStop) {
      is_running_ = part.kind == Part::kTaskStart;
      first_run_ = kMaxPicos;
    } else if (is_running_) {
      first_run_ = std::min(first_run_, start);
      if (part.name != Part::kNoName) last_run_[part.name] = start;
    }
  }

  // Nothing if no task has run anything, or if the op itself began in this one.
  std::optional<Picos> DoneAt(uint32_t name) const {
    const auto own = last_run_.find(name);
    const bool began_here = own != last_run_.end() && own->second >= first_run_;
    if (first_run_ == kMaxPicos || began_here) return std::nullopt;
    return first_run_;
  }

 private:
  bool is_running_ = false;
  Picos first_run_ = kMaxPicos;
  absl::flat_hash_map<uint32_t, Picos> last_run_;  // By name.
};

// The marks that are neither inside their op nor right after it.
std::vector<Occurrence> LateMarks(const Track& track, TrackStretch stretch,
                                  const std::vector<Part>& parts) {
  std::vector<Occurrence> late;
  std::vector<size_t> open;
  PoolTask task;
  constexpr size_t kNone = SIZE_MAX;
  for (size_t i = stretch.begin; i < stretch.end; ++i) {
    const Part part = parts[track.type[i]];
    if (part.kind == Part::kOther) continue;
    if (part.kind != Part::kMark) task.See(part, track.start[i]);
    if (part.kind == Part::kTaskStart || part.kind == Part::kTaskStop) continue;
    size_t previous = kNone;  // The outermost op or executor that has just ended.
    for (; !open.empty() && track.end(open.back()) <= track.start[i]; open.pop_back()) {
      previous = open.back();
    }
    if (part.kind != Part::kMark) {
      open.push_back(i);
      continue;
    }
    const auto is_its_op = [&](size_t event) { return parts[track.type[event]].name == part.name; };
    if (previous != kNone && is_its_op(previous)) continue;
    if (!open.empty() && is_its_op(open.back())) continue;
    const bool ran_others =
        previous != kNone && parts[track.type[previous]].kind == Part::kExecutor;
    const Picos at_latest = track.start[ran_others ? previous : i];
    late.push_back(
        {task.DoneAt(part.name).value_or(at_latest), true, part.name, 0, 0, track.start[i]});
  }
  return late;
}

// Neither a pool's task nor an op and the mark after it are cut apart.
std::vector<TrackStretch> WholeTasks(const Track& track, const std::vector<Part>& parts) {
  const auto starts_task = [&](uint32_t type) { return parts[type].kind == Part::kTaskStart; };
  const bool in_pool = std::ranges::any_of(track.type, starts_task);
  return StretchesOf(track, StretchLength(0), [&](size_t event) {
    const Part::Kind kind = parts[track.type[event]].kind;
    return in_pool ? kind == Part::kTaskStart : kind == Part::kOp || kind == Part::kExecutor;
  });
}

// Then no late mark is its own, though one may seem to come before the next op of its name.
bool IsMarkedAtOnce(const Track& track, size_t op, const std::vector<Part>& parts) {
  for (size_t i = op + 1; i < track.size(); ++i) {
    const Part part = parts[track.type[i]];
    if (part.kind == Part::kMark && part.name == parts[track.type[op]].name) return true;
    if (part.kind != Part::kOther && track.start[i] >= track.end(op)) break;
  }
  return false;
}

// The late marks, and the ops of their names that have no other, in order.
std::vector<Occurrence> OccurrencesOf(const Plane& plane, const std::vector<Part>& parts) {
  std::vector<Occurrence> all;
  std::mutex mutex;
  const auto gather = [&](const auto& find) {
    ParallelFor(plane.tracks.size(), [&](size_t t) {
      const std::vector<TrackStretch> stretches = WholeTasks(plane.tracks[t], parts);
      ParallelFor(stretches.size(), [&](size_t i) {
        const std::vector<Occurrence> found = find(t, stretches[i]);
        const std::lock_guard lock(mutex);
        all.insert(all.end(), found.begin(), found.end());
      });
    });
  };
  gather(
      [&](size_t t, TrackStretch stretch) { return LateMarks(plane.tracks[t], stretch, parts); });
  if (all.empty()) return all;

  std::vector<char> ends_late(parts.size());
  for (const Occurrence& mark : all) ends_late[mark.name] = 1;
  gather([&](size_t t, TrackStretch stretch) {
    const Track& track = plane.tracks[t];
    std::vector<Occurrence> ops;
    for (size_t i = stretch.begin; i < stretch.end; ++i) {
      const Part part = parts[track.type[i]];
      if (part.kind == Part::kOp && part.name != Part::kNoName && ends_late[part.name] != 0 &&
          !IsMarkedAtOnce(track, i, parts)) {
        ops.push_back({track.start[i], false, part.name, t, i});
      }
    }
    return ops;
  });
  std::ranges::sort(all);
  return all;
}

void AddOverruns(Plane& plane, std::span<const Label> labels) {
  const std::vector<Part> parts = PartsOf(plane, labels);
  if (std::ranges::count(parts, Part::kMark, &Part::kind) == 0) return;
  const auto device_of = [&](const Occurrence& op) {
    return plane.types[plane.tracks[op.track].type[op.event]].device_ordinal;
  };
  std::map<uint32_t, std::vector<Occurrence>> running;  // By name; at most one a device.
  // A task may run other ops before it helps with one, and so seem to finish that before it began.
  std::map<uint32_t, Picos> marked_before_start;
  const auto finish = [&](const Occurrence& op, Picos time) {
    Track& track = plane.tracks[op.track];
    if (time > track.end(op.event))
      track.overruns.push_back({static_cast<uint32_t>(op.event), time - track.end(op.event)});
  };
  for (const Occurrence& each : OccurrencesOf(plane, parts)) {
    std::vector<Occurrence>& ops = running[each.name];
    if (each.is_mark && ops.empty()) {
      marked_before_start[each.name] = each.marked;
    } else if (each.is_mark) {
      finish(ops.front(), each.time);
      ops.erase(ops.begin());
    } else if (const auto mark = marked_before_start.extract(each.name);
               mark && mark.mapped() >= each.time) {
      finish(each, mark.mapped());
    } else {
      std::erase_if(ops, [&](const Occurrence& op) { return device_of(op) == device_of(each); });
      ops.push_back(each);
    }
  }
  for (Track& track : plane.tracks) std::ranges::sort(track.overruns, {}, &Overrun::event);
}

}  // namespace

void AddOverruns(HostModel& model) {
  for (size_t p = 0; p < model.labels.size(); ++p) {
    Plane& plane = model.trace.planes[p];
    if (plane.kind == Plane::Kind::kHost && !plane.tracks.empty())
      AddOverruns(plane, model.labels[p].usual);
  }
}

}  // namespace fleetprof
