#include "import/xla/ops/kernels.h"

#include <absl/container/flat_hash_map.h>

#include <charconv>
#include <deque>

#include "base/expansion.h"
#include "base/parallel.h"
#include "base/text.h"
#include "import/common/words.h"
#include "import/xla/activities.h"
#include "import/xla/hlo/instruction_text.h"
#include "import/xla/names.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

// Reads "regs:32 static_shared:0 grid:16,1,1 block:512,1,1 occ_pct:100".
class LaunchText {
 public:
  explicit LaunchText(std::string_view text) : fields_(Split(text, " \n")) {}

  std::optional<std::string> Text(std::string_view key) const {
    for (const std::string_view field : fields_) {
      if (field.starts_with(key) && field.substr(key.size()).starts_with(':')) {
        return std::string(field.substr(key.size() + 1));
      }
    }
    return std::nullopt;
  }

  template <typename T>
  std::optional<T> Number(std::string_view key) const {
    const std::string text = Text(key).value_or("");
    T number{};
    const bool parsed =
        std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
    return parsed ? std::optional(number) : std::nullopt;
  }

  // An old AMD profiler wrote stray memory here, and in the shared bytes.
  bool HasNonsense() const { return Number<uint64_t>("regs") > 1024U; }

  std::optional<uint64_t> Registers() const {
    return HasNonsense() ? std::nullopt : Number<uint64_t>("regs");
  }

  std::optional<uint64_t> SharedBytes() const {
    if (HasNonsense()) return std::nullopt;
    const std::optional<uint64_t> fixed = Number<uint64_t>("static_shared");
    if (fixed) return *fixed + Number<uint64_t>("dynamic_shared").value_or(0);
    // AMD's profiler has its own word, and so had TensorFlow's of old.
    return Number<uint64_t>(Text("group_mem") ? "group_mem" : "shm");
  }

  // AMD's profiler writes 0 where it does not know.
  std::optional<double> Occupancy() const {
    const double percent = Number<double>("occ_pct").value_or(0);
    return percent > 0 ? std::optional(percent / 100) : std::nullopt;
  }

 private:
  std::vector<std::string_view> fields_;
};

// Reads "kind_src:pinned kind_dst:device size:4096 dest:0 async:1".
std::optional<uint64_t> SizeIn(std::string_view details) {
  for (const std::string_view key : {"size:", "num_bytes:"}) {
    const size_t at = details.find(key);
    uint64_t size = 0;
    if (at != std::string_view::npos &&
        std::from_chars(details.begin() + at + key.size(), details.end(), size).ec == std::errc()) {
      return size;
    }
  }
  return std::nullopt;
}

// Both halves of a TPU's copy have its size, so only the one that ends it counts.
std::optional<uint64_t> BytesOfCopyOp(const EventType& type) {
  const std::optional<hlo::InstructionText> text = hlo::ParseInstructionText(type.long_name);
  // An update's result is the whole array that it writes a part of.
  if (!text || !text->opcode.ends_with("-done") || !text->shape.tuple.empty() ||
      type.name.find("update-slice") != type.name.npos)
    return std::nullopt;
  return text->shape.ByteSize();
}

absl::Status AddStream(const HostSlice& host, const LabelledTrack& stream,
                       std::span<const OpFacts> facts, TextAllowance& allowance,
                       std::vector<KernelLaunches>& kernels) {
  constexpr std::string_view kWanted[] = {"kernel_details"};
  std::deque<std::string> texts;
  absl::flat_hash_map<std::pair<uint32_t, std::string_view>, size_t> places;
  const Windows& window = host.WindowOf(stream.plane_index);
  FP_RETURN_IF_ERROR(host.trace.VisitEvents(
      stream.plane_index, stream.track_index, kWanted,
      [&](size_t event, std::span<const ArgumentView> found) {
        const Picos duration = stream.track->duration[event];
        const std::string_view text = found[0].Text();
        if (text.empty() || duration == 0 || !window.Holds(stream.track->start[event]) ||
            allowance.IsOverdrawn())
          return;
        const uint32_t type = stream.track->type[event];
        auto place = places.find({type, text});
        if (place == places.end()) {
          place = places.insert({{type, texts.emplace_back(text)}, kernels.size()}).first;
          const std::string valid = ToValidUtf8(text);
          const LaunchText launch(valid);
          const std::string_view name = stream.TypeOf(event).long_name;
          const OpId op = stream.LabelOf(event).op;
          allowance.Spend(name.size() + text.size() + facts[op].framework_op.size() +
                          facts[op].source.size());
          kernels.push_back(
              {std::string(name),
               op,
               {launch.Text("grid"), launch.Text("block"), launch.Registers(), launch.SharedBytes(),
                launch.Number<uint64_t>("private_mem"), launch.Occupancy()},
               UsesTensorCores(name, facts[op])});
        }
        kernels[place->second].times.Add({1, static_cast<double>(duration), duration, duration});
      }));
  return allowance.status();
}

}  // namespace

std::optional<bool> UsesTensorCores(std::string_view kernel, const OpFacts& op) {
  if (const std::optional<bool> shown = NameShowsTensorCores(kernel)) return shown;
  if (ActivityOfGpuEvent(kernel) != Activity::kCompute) return false;
  if (op.multiplies_matrices) return std::nullopt;
  // A call of a library, or of the user's own kernel, may do anything.
  const bool is_known = op.instruction != nullptr
                            ? op.category != "custom-call" && op.category != "custom fusion"
                            : op.is_bare_kernel && !op.framework_type.empty();
  // XLA names the fusions that it emits as plain loops after their kind.
  const bool is_loop =
      kernel.starts_with("loop_") || kernel.starts_with("input_") || kernel.starts_with("wrapped_");
  return is_known || is_loop ? std::optional(false) : std::nullopt;
}

absl::StatusOr<std::vector<KernelLaunches>> ReadKernels(const HostSlice& host,
                                                        std::span<const OpFacts> facts) {
  std::vector<LabelledTrack> streams = LabelledTracks(host.model);
  std::erase_if(streams, [](const LabelledTrack& each) { return !each.is_stream(); });
  std::vector<std::vector<KernelLaunches>> by_stream(streams.size());
  TextAllowance allowance(host.trace.source_bytes);
  FP_RETURN_IF_ERROR(ParallelForUntilError(streams.size(), [&](size_t s) {
    return AddStream(host, streams[s], facts, allowance, by_stream[s]);
  }));
  std::vector<KernelLaunches> kernels;
  for (auto& own : by_stream) std::ranges::move(own, std::back_inserter(kernels));
  return kernels;
}

absl::Status VisitCopySizes(const HostModel& model, size_t plane_index, size_t track_index,
                            const std::function<void(size_t event, uint64_t bytes)>& visit) {
  const Plane& plane = model.trace.planes[plane_index];
  const Track& track = plane.tracks[track_index];
  if (plane.kind == Plane::Kind::kTpu) {
    const std::span<const Label> labels = model.LabelsOf(plane_index, track_index);
    std::vector<std::optional<uint64_t>> sizes(labels.size());
    for (size_t type = 0; type < sizes.size(); ++type) {
      if (labels[type].activity == Activity::kCopy) sizes[type] = BytesOfCopyOp(plane.types[type]);
    }
    for (size_t i = 0; i < track.size(); ++i) {
      if (const std::optional<uint64_t> size = sizes[track.type[i]]) visit(i, *size);
    }
    return absl::OkStatus();
  }
  constexpr std::string_view kWanted[] = {"memcpy_details", "memset_details"};
  return model.trace.VisitEvents(plane_index, track_index, kWanted, [&](size_t event, auto found) {
    if (const auto size = SizeIn(found[found[0].has_value() ? 0 : 1].Text())) visit(event, *size);
  });
}

}  // namespace fleetprof
