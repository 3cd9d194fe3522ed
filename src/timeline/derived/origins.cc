#include "timeline/derived/origins.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/spill.h"
#include "base/text.h"
#include "import/xla/ops/describer.h"
#include "import/xla/ops/names.h"
#include "import/xla/program_runs.h"

namespace fleetprof {
namespace {

using Arguments = std::span<const ArgumentView>;

constexpr std::string_view kTpuMetadata[] = {"tf_op", "source"};

bool RunsOps(const Trace& trace, const Labels& labels, size_t plane) {
  for (size_t track = 0; track < trace.planes[plane].tracks.size(); ++track) {
    if (labels.RunsOps(plane, track)) return true;
  }
  return false;
}

bool RecordsOrigins(const Trace& trace, size_t plane) {
  return trace.planes[plane].kind == Plane::Kind::kTpu &&
         std::ranges::any_of(kTpuMetadata,
                             [&](auto name) { return trace.details->MayHave(plane, name); });
}

}  // namespace

class OpOrigins::Reader {
 public:
  Reader(const Trace& trace, size_t plane, OpDescriber& describer, OfPlane& result)
      : trace_(trace), index_(plane), describer_(describer), result_(result) {}

  absl::Status Read() {
    result_.by_track_and_event.resize(plane().tracks.size());
    if (plane().kind == Plane::Kind::kTpu) return ReadTpu();
    if (plane().kind == Plane::Kind::kGpu) return ReadGpu();
    for (const EventType& type : plane().types) {
      OpOrigin& origin = result_.origins.emplace_back();
      if (!type.hlo_op.empty()) {
        origin = OriginOf(describer_.OfCpuOp(type));
      } else if (TensorFlowOpType(type.long_name)) {
        origin.framework_op = ParseFrameworkOp(type.long_name).name;
      }
    }
    return absl::OkStatus();
  }

 private:
  const Plane& plane() const { return trace_.planes[index_]; }

  absl::Status ReadTpu() {
    const ProgramNames programs(plane());
    result_.origins.resize(plane().types.size());
    return trace_.VisitTypes(index_, kTpuMetadata, [&](size_t i, Arguments found) {
      const EventType& type = plane().types[i];
      if (type.hlo_category.empty() && !type.program_id) return;
      OpOrigin& origin = result_.origins[i] = OriginOf(describer_.OfCpuOp(type));
      if (origin.program.empty()) origin.program = programs.Of(type);
      if (const std::string_view op = found[0].Text(); !op.empty()) {
        origin.framework_op = ToValidUtf8(ParseFrameworkOp(op).name);
      }
      if (!found[1].Text().empty()) origin.source = ToValidUtf8(found[1].Text());
    });
  }

  absl::Status ReadGpu() {
    for (const EventType& type : plane().types) {
      const OpFacts facts = describer_.OfGpuEvent(type, {});
      result_.origins.push_back(OriginOf(facts));
      in_hlo_.push_back(facts.instruction != nullptr);
    }
    const auto may_have = [&](auto name) { return trace_.details->MayHave(index_, name); };
    if (std::ranges::none_of(kAnnotations, may_have)) return absl::OkStatus();
    for (size_t t = 0; t < plane().tracks.size(); ++t) {
      const Track& track = plane().tracks[t];
      const auto in_hlo = [&](uint32_t type) { return in_hlo_[type]; };
      if (!IsOpLine(plane(), track) || std::ranges::all_of(track.type, in_hlo)) continue;
      FP_RETURN_IF_ERROR(ReadAnnotations(t));
    }
    return absl::OkStatus();
  }

  absl::Status ReadAnnotations(size_t track_index) {
    const Track& track = plane().tracks[track_index];
    SpillVector<uint32_t>& by_event = result_.by_track_and_event[track_index];
    by_event.assign(track.type.begin(), track.type.end());
    std::pair<uint32_t, std::string> key;
    return trace_.VisitEvents(index_, track_index, kAnnotations, [&](size_t i, Arguments found) {
      if (in_hlo_[track.type[i]]) return;
      const EventType& type = plane().types[track.type[i]];
      key.first = track.type[i];
      key.second = AnnotationOf(type, found);
      const auto [entry, is_new] = annotated_.try_emplace(key, result_.origins.size());
      if (is_new) result_.origins.push_back(OriginOf(describer_.OfGpuEvent(type, key.second)));
      by_event[i] = entry->second;
    });
  }

  OpOrigin OriginOf(const OpFacts& facts) {
    return {.program = facts.key.program,
            .program_id = facts.key.program_id,
            .op = facts.is_bare_kernel ? "" : facts.key.name,
            .framework_op = facts.framework_op,
            .source = facts.source,
            .turn = facts.instruction ? TurnOf(*facts.module, *facts.instruction) : UINT32_MAX};
  }

  uint32_t TurnOf(const hlo::Module& module, const hlo::Instruction& instruction) {
    std::vector<uint32_t>& turns = turns_[&module];
    if (turns.empty()) {
      turns.assign(module.instructions().size(), UINT32_MAX);
      uint32_t turn = 0;
      for (const uint32_t index : module.entry().schedule) turns[index] = turn++;
    }
    return turns[module.IndexOf(instruction)];
  }

  const Trace& trace_;
  const size_t index_;
  OpDescriber& describer_;
  OfPlane& result_;
  std::vector<bool> in_hlo_;  // By type.
  absl::flat_hash_map<std::pair<uint32_t, std::string>, uint32_t> annotated_;
  absl::flat_hash_map<const hlo::Module*, std::vector<uint32_t>> turns_;
};

absl::StatusOr<OpOrigins> OpOrigins::Read(const Trace& trace, const Labels& labels,
                                          ProgramLibrary& library) {
  std::vector<size_t> planes;
  for (size_t plane = 0; plane < trace.planes.size(); ++plane) {
    if (RunsOps(trace, labels, plane)) planes.push_back(plane);
  }
  HostPrograms programs;
  if (!std::ranges::all_of(planes, [&](size_t plane) { return RecordsOrigins(trace, plane); })) {
    FP_ASSIGN_OR_RETURN(programs, library.LoadThoseThatRan(trace));
  }
  OpOrigins origins;
  origins.trace_ = &trace;
  origins.planes_.resize(trace.planes.size());
  TextAllowance allowance(trace.source_bytes);
  FP_RETURN_IF_ERROR(ParallelForUntilError(planes.size(), [&](size_t i) {
    OpDescriber describer(programs, allowance);
    return Reader(trace, planes[i], describer, origins.planes_[planes[i]]).Read();
  }));
  FP_RETURN_IF_ERROR(allowance.status());
  return origins;
}

uint32_t OpOrigins::IndexOf(EventRef event) const {
  const SpillVector<uint32_t>& by_event = planes_[event.plane].by_track_and_event[event.track];
  return by_event.empty() ? trace_->planes[event.plane].tracks[event.track].type[event.event]
                          : by_event[event.event];
}

const OpOrigin* OpOrigins::Of(EventRef event) const {
  return In(event.plane).empty() ? nullptr : &In(event.plane)[IndexOf(event)];
}

}  // namespace fleetprof
