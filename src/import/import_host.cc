#include "import/import_host.h"

#include <fmt/core.h>
#include "base/expansion.h"
#include "import/copies/rewrite.h"
#include "import/torch/import_kineto.h"
#include "import/xla/allocators.h"
#include "import/xla/capture_gaps.h"
#include "import/xla/collectives.h"
#include "import/xla/gpu_executions.h"
#include "import/xla/hardware/counters.h"
#include "import/xla/labels.h"
#include "import/xla/links/find_links.h"
#include "import/xla/mesh_axes.h"
#include "import/xla/op_types.h"
#include "import/xla/ops/describer.h"
#include "import/xla/ops/device_models.h"
#include "import/xla/ops/kernels.h"
#include "import/xla/ops/recorded_use.h"
#include "import/xla/overruns.h"
#include "import/xla/program_library.h"
#include "import/xla/receives.h"
#include "import/xla/recompilations.h"
#include "import/xla/runs/find_runs.h"
#include "import/xla/serving/requests.h"
#include "import/xla/span_meanings.h"
#include "import/xla/track_roles.h"
#include "import/xplane/xspace_reader.h"
#include "store/unpack.h"

namespace fleetprof {
namespace {

class XlaImporter final : public Importer {
 public:
  ProgramRuns FindRuns(const HostModel& model, absl::Status& unlinked) const override {
    return fleetprof::FindRuns(model, unlinked);
  }
  absl::StatusOr<Links> FindLinks(const HostModel& model) const override {
    return fleetprof::FindLinks(model.trace);
  }
  absl::StatusOr<std::vector<Receive>> FindReceives(const HostModel& model) const override {
    return fleetprof::FindReceives(model);
  }
  Collectives FindCollectives(const HostModel& model, absl::Status& details) const override {
    return fleetprof::FindCollectives(model, details);
  }
  std::vector<Interval> FindRequestSpans(const HostModel& model) const override {
    return fleetprof::FindRequestSpans(model.trace);
  }
  SpanMeaning DescribeSpan(const HostModel& model, size_t plane, uint32_t type) const override {
    return MeaningOfXlaSpan(model.trace.planes[plane].types[type]);
  }
  absl::StatusOr<Serving> ReadServing(const HostSlice& host) const override {
    return fleetprof::ReadServing(host);
  }
  DeviceModel DescribeDevice(const HostModel& model, size_t plane) const override {
    return ModelOf(model.trace.planes[plane]);
  }
  absl::StatusOr<OpDescriptions> DescribeOps(const HostModel& model,
                                             ProgramLibrary& library) const override {
    return fleetprof::DescribeOps(model, library);
  }
  bool RecordsWork(const HostModel& model, std::span<const OpFacts> facts) const override {
    return fleetprof::RecordsWork(model, facts);
  }
  absl::StatusOr<std::map<CollectiveId, std::string>> FindMeshAxes(
      const HostModel& model, const Collectives& collectives) const override {
    return fleetprof::FindMeshAxes(model.trace, collectives);
  }
  std::vector<Recompilation> FindRecompilations(const HostModel& model,
                                                ProgramLibrary& library) const override {
    return fleetprof::FindRecompilations(model, library);
  }
  absl::StatusOr<MemoryOutline> OutlineMemory(const HostModel& model) const override {
    return fleetprof::OutlineMemory(model);
  }
  absl::StatusOr<RecordedUse> ReadRecordedUse(const HostSlice& host,
                                              std::span<const OpFacts> facts) const override {
    return fleetprof::ReadRecordedUse(host, facts);
  }
  absl::StatusOr<std::vector<KernelLaunches>> ReadKernels(
      const HostSlice& host, std::span<const OpFacts> facts) const override {
    return fleetprof::ReadKernels(host, facts);
  }
  absl::Status VisitCopySizes(
      const HostModel& model, size_t plane, size_t track,
      const std::function<void(size_t event, uint64_t bytes)>& visit) const override {
    return fleetprof::VisitCopySizes(model, plane, track, visit);
  }
  absl::StatusOr<std::vector<Allocator>> ReadAllocators(const HostModel& model) const override {
    return fleetprof::ReadAllocators(model.trace);
  }
  absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const HostModel& model) const override {
    return fleetprof::ReadCounters(model.trace);
  }
};

// Types share their text, but ops and tables copy it for each of them.
absl::Status CheckTextOfTypes(const Trace& trace) {
  TextAllowance allowance(trace.source_bytes);
  uint64_t bytes = 0;
  for (const Plane& plane : trace.planes) {
    for (const EventType& type : plane.types) {
      bytes += std::max(type.name.size(), type.long_name.size()) + type.op.size() +
               type.program.size() + type.category.size() + type.scope.size();
    }
  }
  allowance.Spend(bytes);
  return allowance.status();
}

}  // namespace

absl::StatusOr<HostModel> ImportXSpace(Trace trace) {
  HostModel model{.trace = std::move(trace), .importer = std::make_shared<XlaImporter>()};
  // Each pass looks at the text of the types, and may add to it.
  FP_RETURN_IF_ERROR(CheckTextOfTypes(model.trace));
  AssignRoles(model.trace);
  Instructions instructions(model.trace);
  absl::Status unread = RefineOpTypes(model.trace, instructions);
  FP_RETURN_IF_ERROR(CheckTextOfTypes(model.trace));
  AddLabels(model, instructions);
  MarkExecutions(model, instructions);
  AddOverruns(model);
  NoteCaptureGaps(model);
  unread.Update(instructions.status());
  if (!unread.ok())
    model.warnings.push_back("ops are classed by their names alone: " + MessageOf(unread));
  return model;
}

namespace {

absl::StatusOr<HostModel> ImportBinary(std::shared_ptr<const FileReader> file) {
  FP_ASSIGN_OR_RETURN(file, OpenUnpacked(std::move(file)));
  FP_ASSIGN_OR_RETURN(Trace trace, ReadXSpace(std::move(file)));
  return ImportXSpace(std::move(trace));
}

absl::StatusOr<HostModel> ImportCopy(const FileReader& file, TraceWriter writer,
                                     std::optional<int64_t> part) {
  FP_ASSIGN_OR_RETURN(const std::shared_ptr<const FileReader> original,
                      OpenOriginalForm(file, writer, part));
  FP_ASSIGN_OR_RETURN(const bool is_pytorchs, HoldsJson(*original));
  FP_ASSIGN_OR_RETURN(HostModel model, ImportHost(original));
  model.partial = model.partial || (!is_pytorchs && !model.trace.warnings.empty());
  if (writer == TraceWriter::kXla) {
    model.warnings.emplace_back(
        "it is the JSON copy of a profile, and lacks the HLO, the devices' peaks, the time of day "
        "and the links between threads. Its .xplane.pb has them");
  } else {
    model.warnings.push_back(
        fmt::format("it is an export, and lacks {}, the devices' peaks and the time of day",
                    is_pytorchs ? "the job's size" : "the HLO"));
  }
  return model;
}

}  // namespace

absl::StatusOr<HostModel> ImportHost(std::shared_ptr<const FileReader> file,
                                     std::optional<int64_t> part) {
  FP_ASSIGN_OR_RETURN(const bool is_json, HoldsJson(*file));
  if (!is_json) return ImportBinary(std::move(file));
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<TraceText> text, TraceText::Open(*file));
  const TraceWriter writer = WriterOf(*text);
  if (writer == TraceWriter::kKineto) return torch::ImportKineto(file, *text, part);
  if (writer != TraceWriter::kNone) return ImportCopy(*file, writer, part);
  return absl::DataLossError(
      "not a profile: it is JSON, but no trace of PyTorch, JAX or TensorFlow");
}

}  // namespace fleetprof
