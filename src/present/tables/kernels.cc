#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <map>
#include <tuple>

#include "analysis/host/op_totals.h"
#include "base/text.h"
#include "import/xla/ops/describer.h"
#include "import/xla/ops/names.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct Kernel {
  std::string name;
  OpKey op;
  std::string launch;  // The text that describes it.

  auto operator<=>(const Kernel&) const = default;
};

struct Times {
  uint64_t count = 0;
  double total = 0;
  Picos shortest = kMaxPicos;
  Picos longest = 0;

  void Add(const Times& other) {
    count += other.count;
    total += other.total;
    shortest = std::min(shortest, other.shortest);
    longest = std::max(longest, other.longest);
  }
};

struct Launches {
  OpFacts op;
  Times times;
};

using Kernels = std::map<Kernel, Launches>;

void Add(const Kernel& kernel, const Launches& launches, Kernels& kernels) {
  const auto [found, is_new] = kernels.try_emplace(kernel, launches);
  if (!is_new) found->second.times.Add(launches.times);
}

absl::Status AddStream(const HostView& host, size_t plane_index, size_t track_index,
                       OpDescriber& describer, TextAllowance& allowance, Kernels& kernels) {
  const Plane& plane = host.trace.planes[plane_index];
  const Track& track = plane.tracks[track_index];
  constexpr std::string_view kWanted[] = {kAnnotations[0], kAnnotations[1], kAnnotations[2],
                                          "kernel_details"};
  // By type, annotation and launch, in the order in which they are first seen.
  std::deque<std::tuple<uint32_t, std::string, std::string, Times>> seen;
  absl::flat_hash_map<std::tuple<uint32_t, std::string_view, std::string_view>, Times*> places;
  const Interval window = host.WindowOf(plane_index);
  FP_RETURN_IF_ERROR(host.trace.VisitEvents(
      plane_index, track_index, kWanted, [&](size_t event, std::span<const ArgumentView> found) {
        const Picos duration = track.duration[event];
        const std::string_view launch = found.back().Text();
        if (launch.empty() || duration == 0 || !window.Holds(track.start[event])) return;
        const uint32_t type = track.type[event];
        const std::string_view annotation = AnnotationOf(plane.types[type], found);
        auto place = places.find({type, annotation, launch});
        if (place == places.end()) {
          auto& [_, kept_annotation, kept_launch, times] =
              seen.emplace_back(type, annotation, launch, Times());
          place = places.insert({{type, kept_annotation, kept_launch}, &times}).first;
        }
        place->second->Add({1, static_cast<double>(duration), duration, duration});
      }));
  for (const auto& [type, annotation, launch, times] : seen) {
    const OpFacts op = describer.OfGpuEvent(plane.types[type], annotation);
    allowance.Spend(plane.types[type].long_name.size());
    FP_RETURN_IF_ERROR(allowance.status());
    Add({std::string(plane.types[type].long_name), op.key, ToValidUtf8(launch)}, {op, times},
        kernels);
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernels> MapKernels(const HostView& host) {
  Kernels kernels;
  const std::vector<Plane>& planes = host.trace.planes;
  if (std::ranges::count(planes, Plane::Kind::kGpu, &Plane::kind) == 0) return kernels;
  FP_ASSIGN_OR_RETURN(const HostPrograms programs, host.programs->LoadThoseThatRan(host.trace));
  TextAllowance allowance(host.trace.source_bytes);
  OpDescriber describer(programs, allowance);
  for (size_t p = 0; p < planes.size(); ++p) {
    for (size_t t = 0; planes[p].kind == Plane::Kind::kGpu && t < planes[p].tracks.size(); ++t) {
      if (!IsOpLine(planes[p], planes[p].tracks[t])) continue;
      FP_RETURN_IF_ERROR(AddStream(host, p, t, describer, allowance, kernels));
    }
  }
  return kernels;
}

// Reads "regs:32 static_shared:0 grid:16,1,1 block:512,1,1 occ_pct:100".
class Launch {
 public:
  explicit Launch(std::string_view text) : fields_(Split(text, " \n")) {}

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

Cells RowOf(const Kernel& kernel, const Launches& launches, double all_time) {
  const auto& [op, times] = launches;
  const Launch launch(kernel.launch);
  const bool uses_tensor_cores = UsesTensorCores(kernel.name);
  return {TextOrNone(op.key.program),
          ProgramIdCell(op.key),
          TextOrNone(op.is_bare_kernel ? op.framework_op : op.key.name),
          times.count,
          ToUs(times.total),
          times.total / all_time,
          ToUs(times.total) / static_cast<double>(times.count),
          ToUs(static_cast<double>(times.shortest)),
          ToUs(static_cast<double>(times.longest)),
          launch.Text("grid"),
          launch.Text("block"),
          launch.Registers(),
          launch.SharedBytes(),
          launch.Number<uint64_t>("private_mem"),
          launch.Occupancy(),
          op.multiplies_matrices || uses_tensor_cores,
          uses_tensor_cores,
          TextOrNone(op.framework_op),
          TextOrNone(op.source),
          kernel.name};
}

absl::StatusOr<Answer> ReduceKernels(const SessionView&, std::span<const HostPart<Kernels>> hosts) {
  Kernels all;
  double all_time = 0;
  for (const HostPart<Kernels>& host : hosts) {
    for (const auto& [kernel, launches] : host.part) {
      Add(kernel, launches, all);
      all_time += launches.times.total;
    }
  }
  std::vector<const Kernels::value_type*> sorted;
  for (const auto& each : all) sorted.push_back(&each);
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto* each) { return each->second.times.total; });
  Answer answer;
  for (const auto* each : sorted) answer.rows.push_back(RowOf(each->first, each->second, all_time));
  return answer;
}

}  // namespace

TableDefinition KernelsTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {
      .name = "kernels",
      .question = "Which GPU kernels cost most?",
      .why_empty = "no kernel ran on a GPU",
      .columns = {{"program", Unit::kText, "The compiled program that launched it", kDetail},
                  {"program_id", Unit::kText, "It tells programs of one name apart", kDetail},
                  {"op", Unit::kLongText, "The HLO op that launched it, or else the framework's"},
                  {"count", Unit::kCount, "Launches, on all GPUs"},
                  {"total_us", kUs, "Their time, summed"},
                  {"share", Unit::kShare, "Of all kernels' time, from 0 to 1"},
                  {"mean_us", kUs, "Of one launch"},
                  {"min_us", kUs, "The shortest launch", kDetail},
                  {"max_us", kUs, "The longest launch", kDetail},
                  {"grid", Unit::kText, "Blocks, as x,y,z", kDetail},
                  {"block", Unit::kText, "Threads of a block, as x,y,z", kDetail},
                  {"registers", Unit::kCount, "For each thread", kDetail},
                  {"shared_bytes", Unit::kBytes, "Shared memory of a block, static and dynamic",
                   kDetail},
                  {"private_bytes", Unit::kBytes, "On AMD, a thread's scratch memory", kDetail},
                  {"occupancy", Unit::kShare, "The theoretical one that the profiler recorded"},
                  {"tensor_core_eligible", Unit::kFlag, "Whether its op multiplies matrices",
                   kDetail},
                  {"tensor_cores", Unit::kFlag, "Whether its name shows a matrix instruction"},
                  {"framework_op", Unit::kLongText, "What its op was compiled from", kDetail},
                  {"source", Unit::kLongText, "The line that it comes from, as file:line", kDetail},
                  {"name", Unit::kLongText, "A kernel has a row for each op and shape of launch"}},
      .recipe = {MapKernels, ReduceKernels}};
}

}  // namespace fleetprof
