#include "import/torch/ops.h"
#include "base/text.h"
#include "import/common/kernel_names.h"
#include "import/common/words.h"
#include "import/torch/shapes.h"
#include "import/torch/waste.h"
#include "model/tracks.h"

namespace fleetprof::torch {
namespace {

// A product under a name that has no formula, or an extension's op, which may do anything.
bool MayMultiplyUnseen(std::string_view op, std::string_view kernel) {
  if (!op.starts_with("aten::"))
    return !kernel.empty() && !Contains(kernel, "at::native::") && !kernel.starts_with("triton_") &&
           !StartsWithIgnoringCase(kernel, "mem");
  constexpr std::string_view kWords[] = {"convolution", "conv_", "attention", "matmul",
                                         "_mm",         "rnn",   "lstm"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return Contains(op, word); }) &&
         !kernel.empty();
}

// The type of its first tensor; a product's first may be an addend of another type.
std::string_view DataTypeOf(std::string_view inputs, bool is_product) {
  if (const size_t second = inputs.find(", "); is_product && second != inputs.npos)
    inputs.remove_prefix(second + 2);
  const std::string_view type = inputs.substr(0, inputs.find('['));
  return type.starts_with('(') ? "" : type;
}

// The backward op of an extension is a template's instance, named after its function.
std::string_view TitleOfOp(std::string_view name) {
  constexpr std::string_view kNode = "torch::autograd::CppNode<";
  return name.starts_with(kNode) && name.ends_with('>')
             ? name.substr(kNode.size(), name.size() - kNode.size() - 1)
             : name;
}

OpFacts FactsOfType(const Op& key, const Label& label, const TypeOrigin& origin,
                    const ProcessFacts& facts) {
  OpFacts op{.key = key, .is_bare_kernel = label.is_bare_kernel};
  op.category = origin.is_replayed ? "graph replay" : "kernel";
  if (origin.site != kAbsent) {
    const CallSite& site = facts.sites[origin.site];
    op.framework_op = site.name;
    op.framework_type = facts.kinds[site.op].name;
    op.inputs = site.inputs();
    op.source = site.source();
    const std::string_view op_class = CostedClassOf(op.framework_type);
    op.multiplies_matrices = !op_class.empty();
    op.category = op_class.empty() ? op.framework_type : op_class;
    op.hides_flops = op.multiplies_matrices
                         ? !CostOf(facts.kinds[site.op])
                         : label.activity == Activity::kCompute &&
                               MayMultiplyUnseen(op.framework_type,
                                                 label.is_kernel ? std::string_view(key.name) : "");
    op.layer = {std::string(site.layer), std::string(site.local_layer), site.pass};
    op.title = TitleOfOp(facts.kinds[site.copier == kAbsent ? site.op : site.copier].name);
    op.data_type = DataTypeOf(site.inputs(), op.multiplies_matrices);
  } else {
    op.hides_flops = label.activity == Activity::kCompute;
    op.title = label.is_kernel ? TitleOfKernel(key.name) : key.name;
  }
  if (label.activity != Activity::kCompute && label.is_op) op.category = NameOf(label.activity);
  return op;
}

std::optional<bool> UsesTensorCores(const EventKind& kernel, const Label& label,
                                    const OpFacts& op) {
  if (kernel.category != Category::kKernel || label.activity != Activity::kCompute) return false;
  if (const std::optional<bool> shown = NameShowsTensorCores(kernel.name)) return shown;
  // A library's or the user's own kernel may do anything.
  const bool is_atens = kernel.name.find("at::native::") != kernel.name.npos;
  return is_atens || (!op.multiplies_matrices && kernel.name.starts_with("triton_poi_"))
             ? std::optional(false)
             : std::nullopt;
}

struct TypeUse {
  double time = 0;
  uint64_t calls = 0;
};

// Of the types that are the job's work.
std::map<std::pair<size_t, uint32_t>, std::pair<const Label*, TypeUse>> MeasureTypes(
    const HostSlice& host) {
  std::map<std::pair<size_t, uint32_t>, std::pair<const Label*, TypeUse>> all;
  for (const LabelledTrack& labelled : LabelledTracks(host.model)) {
    if (!labelled.HasLabel([](const Label& label) { return label.is_op; })) continue;
    const Track& track = *labelled.track;
    const Windows& window = host.WindowOfWork(labelled.plane_index);
    std::vector<std::optional<TypeUse>> uses(labelled.labels.size());
    for (size_t i = 0; i < track.size(); ++i) {
      if (!labelled.LabelOf(i).is_op || !window.Holds(track.start[i])) continue;
      const TypeUse so_far = uses[track.type[i]].value_or(TypeUse());
      uses[track.type[i]] = {so_far.time + static_cast<double>(track.duration[i]),
                             so_far.calls + !track.Continues(i)};
    }
    for (const uint32_t type : track.types_used) {
      if (!uses[type]) continue;
      auto& [label, sum] = all[{labelled.plane_index, type}];
      label = &labelled.labels[type];
      sum = {sum.time + uses[type]->time, sum.calls + uses[type]->calls};
    }
  }
  return all;
}

std::optional<std::string> TripleIn(const ArgumentView& list) {
  const std::string_view text = list.Text();
  return text.size() > 2 ? std::optional(ToValidUtf8(text.substr(1, text.size() - 2)))
                         : std::nullopt;
}

std::optional<uint64_t> CountIn(const ArgumentView& argument) {
  const std::optional<int64_t> count = argument.Integer();
  return count >= 0 ? std::optional<uint64_t>(*count) : std::nullopt;
}

}  // namespace

OpDescriptions DescribeOps(const HostModel& model, const ProcessFacts& facts) {
  OpDescriptions described{.facts = std::vector<OpFacts>(model.ops.size())};
  std::vector<bool> is_described(model.ops.size());
  std::vector<const CallSite*> sites(model.ops.size());
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    for (const uint32_t type : labelled.track->types_used) {
      const Label& label = labelled.labels[type];
      if (label.op == kNoOp || is_described[label.op]) continue;
      is_described[label.op] = true;
      const TypeOrigin& origin = facts.origins[labelled.plane_index][type];
      described.facts[label.op] = FactsOfType(model.ops[label.op], label, origin, facts);
      if (origin.site != kAbsent && label.activity == Activity::kCompute)
        sites[label.op] = &facts.sites[origin.site];
    }
  }
  MarkWaste(facts, sites, described.facts);
  const auto has = [&](std::string OpFacts::* text) {
    return std::ranges::any_of(described.facts,
                               [&](const OpFacts& op) { return !(op.*text).empty(); });
  };
  if (!has(&OpFacts::inputs))
    described.notes.emplace_back(
        "Shapes and FLOPs need record_shapes=True in torch.profiler.profile.");
  if (!has(&OpFacts::source))
    described.notes.emplace_back(
        "Modules and source lines need with_stack=True in torch.profiler.profile.");
  return described;
}

RecordedUse ReadRecordedUse(const HostSlice& host, const ProcessFacts& facts,
                            std::span<const OpFacts> ops) {
  RecordedUse recorded;
  for (size_t p = kHostPlane + 1; p < facts.gpus.size(); ++p)
    recorded.devices[p] = {host.trace.planes[p].name, facts.header.ModelOf(facts.gpus[p])};
  const auto types = MeasureTypes(host);
  std::vector<TypeUse> of_sites(facts.sites.size());
  for (const auto& [place, entry] : types) {
    const uint32_t site = facts.origins[place.first][place.second].site;
    if (site != kAbsent)
      of_sites[site] = {of_sites[site].time + entry.second.time,
                        of_sites[site].calls + entry.second.calls};
  }
  absl::flat_hash_map<uint32_t, std::optional<OpWork>> costs;  // By kind.
  for (const auto& [place, entry] : types) {
    const auto& [label, use] = entry;
    const TypeOrigin& origin = facts.origins[place.first][place.second];
    OpTotals& totals = recorded.ops[{place.first, label->op}];
    if (label->is_kernel) {
      const std::optional<bool> uses =
          UsesTensorCores(facts.kinds[origin.kind], *label, ops[label->op]);
      if (uses != false) (uses ? totals.on_tensor_cores : totals.maybe_on_tensor_cores) += use.time;
    }
    if (origin.site == kAbsent) continue;
    const uint32_t op = facts.sites[origin.site].op;
    const auto [cost, is_new] = costs.try_emplace(op);
    if (is_new) cost->second = CostOf(facts.kinds[op]);
    if (const TypeUse whole = of_sites[origin.site]; cost->second && whole.time > 0)
      totals.work.Add(*cost->second, static_cast<double>(whole.calls) * (use.time / whole.time));
  }
  return recorded;
}

absl::StatusOr<std::vector<KernelLaunches>> ReadKernels(const HostSlice& host,
                                                        const ProcessFacts& facts,
                                                        std::span<const OpFacts> ops) {
  enum { kGrid, kBlock, kRegisters, kShared, kOccupancy };
  constexpr std::string_view kWanted[] = {"grid", "block", "registers per thread", "shared memory",
                                          "est. achieved occupancy %"};
  std::vector<KernelLaunches> kernels;
  for (const LabelledTrack& stream : LabelledTracks(host.model)) {
    if (!stream.is_stream()) continue;
    std::map<std::pair<uint32_t, KernelLaunches::Shape>, size_t> places;
    const auto add = [&](size_t event, std::span<const ArgumentView> found) {
      const uint32_t type = stream.track->type[event];
      const EventKind& kind = facts.KindOf(stream.plane_index, type);
      if (kind.category != Category::kKernel ||
          !host.WindowOfWork(stream.plane_index).Holds(stream.track->start[event]))
        return;
      const double percent = found[kOccupancy].Number().value_or(0);
      const KernelLaunches::Shape shape{
          .grid = TripleIn(found[kGrid]),
          .block = TripleIn(found[kBlock]),
          .registers = CountIn(found[kRegisters]),
          .shared_bytes = CountIn(found[kShared]),
          .occupancy = percent > 0 && percent <= 100 ? std::optional(percent / 100) : std::nullopt};
      const auto [place, is_new] = places.try_emplace({type, shape}, kernels.size());
      const Label& label = stream.labels[type];
      if (is_new)
        kernels.push_back(
            {kind.name, label.op, shape, UsesTensorCores(kind, label, ops[label.op])});
      const Picos duration = stream.track->duration[event];
      kernels[place->second].times.Add({1, static_cast<double>(duration), duration, duration});
    };
    FP_RETURN_IF_ERROR(
        host.trace.VisitEvents(stream.plane_index, stream.track_index, kWanted, add));
  }
  return kernels;
}

absl::Status VisitCopySizes(const HostModel& model, size_t plane, size_t track,
                            const std::function<void(size_t event, uint64_t bytes)>& visit) {
  const std::unique_ptr<ArgumentReader> reader = model.trace.details->NewArgumentReader();
  const std::span<const Label> labels = model.LabelsOf(plane, track);
  const Column<uint32_t>& types = model.trace.planes[plane].tracks[track].type;
  for (uint32_t event = 0; event < types.size(); ++event) {
    const Activity activity = labels[types[event]].activity;
    if (activity != Activity::kCopy && activity != Activity::kTransfer) continue;
    FP_ASSIGN_OR_RETURN(const auto arguments, reader->Read(plane, track, event));
    if (const std::optional<uint64_t> bytes = CountIn(ValueIn(arguments, "bytes")))
      visit(event, *bytes);
  }
  return absl::OkStatus();
}

}  // namespace fleetprof::torch
