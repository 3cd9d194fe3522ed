#include "import/torch/import_kineto.h"
#include "import/torch/batches.h"
#include "import/torch/call_sites.h"
#include "import/torch/capture_gaps.h"
#include "import/torch/collectives.h"
#include "import/torch/labels.h"
#include "import/torch/links.h"
#include "import/torch/memory.h"
#include "import/torch/ops.h"
#include "import/torch/process_groups.h"
#include "import/torch/progress.h"
#include "import/torch/recompilations.h"
#include "import/torch/span_meanings.h"
#include "import/torch/step_markers.h"

namespace fleetprof::torch {
namespace {

class TorchImporter final : public Importer {
 public:
  explicit TorchImporter(ProcessFacts facts) : facts_(std::move(facts)) {}

  // PyTorch launches kernels one by one, and has no receive that runs on no thread.
  ProgramRuns FindRuns(const HostModel&, absl::Status&) const override { return {}; }
  absl::StatusOr<std::vector<Receive>> FindReceives(const HostModel&) const override {
    return std::vector<Receive>();
  }
  std::vector<Interval> FindRequestSpans(const HostModel&) const override { return {}; }

  absl::StatusOr<Links> FindLinks(const HostModel& model) const override {
    return torch::FindLinks(model.trace, facts_);
  }
  Collectives FindCollectives(const HostModel& model, absl::Status&) const override {
    return torch::FindCollectives(model, facts_);
  }
  SpillVector<ProgressMark> ReadProgress(const HostModel& model) const override {
    return torch::ReadProgress(model.trace, facts_);
  }
  std::optional<BlockedCall> FindBlockedCall(const HostModel& model) const override {
    return torch::FindBlockedCall(model.trace, facts_);
  }
  SpanMeaning DescribeSpan(const HostModel& model, size_t plane, uint32_t type) const override {
    return MeaningOfSpan(facts_.KindOf(plane, type).category,
                         model.trace.planes[plane].types[type].name);
  }
  absl::StatusOr<Serving> ReadServing(const HostSlice& host) const override {
    return ReadBatches(host);
  }
  DeviceModel DescribeDevice(const HostModel&, size_t plane) const override {
    return plane == kHostPlane ? DeviceModel{.name = "CPU"}
                               : facts_.header.ModelOf(facts_.gpus[plane]);
  }
  absl::StatusOr<OpDescriptions> DescribeOps(const HostModel& model,
                                             ProgramLibrary&) const override {
    return torch::DescribeOps(model, facts_);
  }
  // A kernel has no work of its own: that is its op's, which may launch several.
  bool RecordsWork(const HostModel&, std::span<const OpFacts> ops) const override {
    return std::ranges::any_of(
        ops, [](const OpFacts& op) { return op.multiplies_matrices && !op.hides_flops; });
  }
  absl::StatusOr<std::map<CollectiveId, std::string>> FindMeshAxes(
      const HostModel&, const Collectives& collectives) const override {
    std::map<CollectiveId, std::string> axes;
    for (const auto& [id, collective] : collectives) {
      if (const std::string_view axis = MeshAxisOf(id.group); !axis.empty()) axes[id] = axis;
    }
    return axes;
  }
  std::vector<Recompilation> FindRecompilations(const HostModel& model,
                                                ProgramLibrary&) const override {
    return torch::FindRecompilations(model, facts_);
  }
  absl::StatusOr<MemoryOutline> OutlineMemory(const HostModel& model) const override {
    return torch::OutlineMemory(model, facts_);
  }
  absl::StatusOr<RecordedUse> ReadRecordedUse(const HostSlice& host,
                                              std::span<const OpFacts> ops) const override {
    return torch::ReadRecordedUse(host, facts_, ops);
  }
  absl::StatusOr<std::vector<KernelLaunches>> ReadKernels(
      const HostSlice& host, std::span<const OpFacts> ops) const override {
    return torch::ReadKernels(host, facts_, ops);
  }
  absl::Status VisitCopySizes(
      const HostModel& model, size_t plane, size_t track,
      const std::function<void(size_t event, uint64_t bytes)>& visit) const override {
    return torch::VisitCopySizes(model, plane, track, visit);
  }
  absl::StatusOr<std::vector<Allocator>> ReadAllocators(const HostModel& model) const override {
    return torch::ReadAllocators(model.trace, facts_);
  }
  absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const HostModel& model) const override {
    return torch::ReadCounters(model.trace, facts_);
  }

 private:
  const ProcessFacts facts_;
};

}  // namespace

absl::StatusOr<HostModel> ImportKineto(std::shared_ptr<const FileReader> file, TraceText& text,
                                       std::optional<int64_t> only_rank) {
  FP_ASSIGN_OR_RETURN(KinetoFile read, ReadKineto(std::move(file), text, only_rank));
  HostModel model{.trace = std::move(read.trace),
                  .recorded_until = read.window_end,
                  .partial = read.is_partial};
  model.how_to_trace_python.insert(0, "give torch.profiler with_stack=True, or ");
  ProcessFacts facts{std::move(read.header), std::move(read.gpus), std::move(read.kinds)};
  facts.peak_bytes = std::move(read.peak_bytes);
  FP_RETURN_IF_ERROR(AssignTypes(model.trace, facts));
  MarkSteps(model.trace, facts);
  AddLabels(model, facts);
  NoteCaptureGaps(model, facts);
  model.importer = std::make_shared<TorchImporter>(std::move(facts));
  return model;
}

}  // namespace fleetprof::torch
