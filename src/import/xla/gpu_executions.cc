#include "import/xla/gpu_executions.h"

#include <map>

#include "base/parallel.h"

namespace fleetprof {
namespace {

// What a type of kernel works for: a compiled op, or else a framework's op.
struct Owner {
  static constexpr uint32_t kNone = UINT32_MAX;

  uint32_t id = kNone;
  bool is_lone = false;  // The stream runs no other op that could come between two executions.
};

std::vector<Owner> OwnersOnStream(const Plane& plane, const Track& track,
                                  std::span<const Label> labels, const Instructions& instructions) {
  // Ops that may follow each other are of one computation.
  using Computation = std::tuple<bool, std::optional<uint64_t>, uint32_t>;
  std::map<Computation, std::pair<uint32_t, bool>> first_and_lone;
  absl::flat_hash_map<std::pair<OpId, const char*>, uint32_t>
      ids;  // A plane holds each scope once.
  std::vector<std::pair<size_t, const bool*>> lone;
  std::vector<Owner> owners(labels.size());
  for (const uint32_t i : track.types_used) {
    const EventType& type = plane.types[i];
    const bool is_bare = labels[i].is_bare_kernel;
    if (is_bare && type.scope.empty()) continue;
    owners[i].id = ids.try_emplace({is_bare ? kNoOp : labels[i].op, type.scope.data()}, ids.size())
                       .first->second;
    const InstructionOutline* outline = instructions.Find(type.program_id, type.op);
    auto& [first, is_lone] =
        first_and_lone
            .try_emplace({is_bare, type.program_id, outline ? outline->computation : 0},
                         owners[i].id, true)
            .first->second;
    is_lone = is_lone && first == owners[i].id;
    lone.emplace_back(i, &is_lone);
  }
  for (const auto& [type, is_lone] : lone) owners[type].is_lone = *is_lone;
  return owners;
}

// An op's kernels in a row are one execution, unless the op can follow itself: then each return of
// its first kernel begins another. A framework's op may begin with that kernel twice, and the host
// launches all its kernels in one go, so their correlation ids are close. The result is whether
// knowing the ops' computations could change that.
bool MarkStream(const Plane& plane, Track& track, std::span<const Label> labels,
                const Instructions& instructions) {
  const std::vector<Owner> owners = OwnersOnStream(plane, track, labels, instructions);
  track.continues.clear();
  bool is_unsure = false;
  size_t first = 0;  // The kernel that began the latest execution.
  const auto continues = [&](size_t event) {
    const uint32_t type = track.type[event];
    if (plane.types[type].is_replayed) return false;
    if (!track.range_id.empty() && track.range_id[event] != 0 && track.range_id[first] != 0) {
      return track.range_id[event] == track.range_id[first];
    }
    if (type != track.type[first]) return true;
    if (labels[type].is_bare_kernel && owners[type].is_lone) {
      return track.type[event - 1] == type && plane.types[type].has_correlation_id &&
             track.correlation_id[event] == track.correlation_id[event - 1] + 1;
    }
    is_unsure = is_unsure || !owners[type].is_lone;
    return !owners[type].is_lone;
  };
  uint32_t latest = Owner::kNone;
  const std::span<const uint32_t> types(track.type.begin(), track.size());
  for (size_t i = 0; i < types.size(); ++i) {
    const uint32_t owner = owners[types[i]].id;
    if (owner == Owner::kNone) continue;
    if (std::exchange(latest, owner) == owner && continues(i)) {
      track.continues.resize(track.size());
      track.continues[i] = true;
    } else {
      first = i;
    }
  }
  return is_unsure;
}

}  // namespace

void MarkExecutions(HostModel& model, Instructions& instructions) {
  std::vector<std::pair<size_t, size_t>> streams;
  for (size_t p = 0; p < model.trace.planes.size(); ++p) {
    const Plane& plane = model.trace.planes[p];
    for (size_t t = 0; plane.kind == Plane::Kind::kGpu && t < plane.tracks.size(); ++t) {
      if (plane.tracks[t].role == TrackRole::kOps) streams.emplace_back(p, t);
    }
  }
  std::vector<char> is_unsure(streams.size(), 1);
  const auto mark = [&](size_t i) {
    const auto [p, t] = streams[i];
    Plane& plane = model.trace.planes[p];
    if (is_unsure[i] != 0)
      is_unsure[i] = MarkStream(plane, plane.tracks[t], model.LabelsOf(p, t), instructions);
  };
  // Most streams need no HLO.
  ParallelFor(streams.size(), mark);
  for (size_t i = 0; i < streams.size(); ++i) {
    if (is_unsure[i] != 0)
      instructions.Read(model.trace.planes[streams[i].first],
                        [](const EventType& type) { return !type.op.empty(); });
  }
  ParallelFor(streams.size(), mark);
  for (Plane& plane : model.trace.planes) {
    for (Track& track : plane.tracks) track.range_id = {};
  }
}

}  // namespace fleetprof
