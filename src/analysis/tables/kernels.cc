#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>

#include "analysis/tables/definition.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// Its name, the op that launched it, and the text that describes the launch.
using Kernel = std::tuple<std::string, std::string, std::string>;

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

using Kernels = std::map<Kernel, Times>;

// The part of "scope/name:Type" before the colon.
std::string_view FrameworkOpName(std::string_view op) { return op.substr(0, op.find(':')); }

absl::Status AddStream(const HostTrace& host, size_t plane_index, size_t track_index,
                       Kernels& kernels) {
  const Plane& plane = host.trace.planes[plane_index];
  const Track& track = plane.tracks[track_index];
  // Older profilers call the framework's op "level 0".
  constexpr std::string_view kWanted[] = {"kernel_details", "tf_op", "level 0"};
  absl::flat_hash_map<std::tuple<uint32_t, std::string, std::string>, Times> seen;
  const Interval window = host.WindowOf(plane_index, track_index);
  FP_RETURN_IF_ERROR(host.trace.VisitEvents(
      plane_index, track_index, kWanted, [&](size_t event, std::span<const ArgumentView> found) {
        const Picos duration = track.duration[event];
        if (found[0].Text().empty() || duration == 0 || !window.Holds(track.start[event])) return;
        const std::string_view op = FrameworkOpName(found[found[1].has_value() ? 1 : 2].Text());
        seen[{track.type[event], std::string(op), std::string(found[0].Text())}].Add(
            {1, static_cast<double>(duration), duration, duration});
      }));
  for (const auto& [key, times] : seen) {
    const auto& [type_index, framework_op, launch] = key;
    const EventType& type = plane.types[type_index];
    const std::string_view op = type.hlo_op.empty() ? framework_op : OpName(type);
    kernels[{std::string(type.long_name), std::string(op), launch}].Add(times);
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernels> Map(const HostTrace& host) {
  Kernels kernels;
  for (size_t p = 0; p < host.trace.planes.size(); ++p) {
    const Plane& plane = host.trace.planes[p];
    for (size_t t = 0; plane.kind == Plane::Kind::kGpu && t < plane.tracks.size(); ++t) {
      if (IsOpLine(plane, plane.tracks[t])) FP_RETURN_IF_ERROR(AddStream(host, p, t, kernels));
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

  std::optional<uint64_t> SharedBytes() const {
    const std::optional<uint64_t> fixed = Number<uint64_t>("static_shared");
    return fixed ? *fixed + Number<uint64_t>("dynamic_shared").value_or(0)
                 : Number<uint64_t>("shm");
  }

  // AMD's profiler writes 0 where it does not know.
  std::optional<double> Occupancy() const {
    const double percent = Number<double>("occ_pct").value_or(0);
    return percent > 0 ? std::optional(percent / 100) : std::nullopt;
  }

 private:
  std::vector<std::string_view> fields_;
};

// Libraries name a kernel after its matrix instruction: those of Volta to Hopper, then AMD's.
bool UsesMatrixUnits(std::string_view name) {
  constexpr std::string_view kMarks[] = {"h884",  "s884",     "h1688",  "s1688",  "c1688",
                                         "16816", "i8816",    "i16832", "hmma",   "xmma_",
                                         "gmma",  "tensorop", "nvjet",  "_MI16x", "_MI32x"};
  return std::ranges::any_of(kMarks, [&](auto mark) { return name.find(mark) != name.npos; });
}

absl::StatusOr<Answer> Reduce(const SessionView&, std::span<const HostPart<Kernels>> hosts) {
  Kernels all;
  double total = 0;
  for (const HostPart<Kernels>& host : hosts) {
    for (const auto& [kernel, times] : host.part) {
      all[kernel].Add(times);
      total += times.total;
    }
  }
  std::vector<std::pair<Kernel, Times>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& row) { return row.second.total; });

  Rows rows;
  for (const auto& [kernel, times] : sorted) {
    const auto& [name, op, details] = kernel;
    const Launch launch(details);
    rows.push_back({name, TextOrNone(op), times.count, times.total / 1e6, times.total / total,
                    times.total / 1e6 / times.count, times.shortest / 1e6, times.longest / 1e6,
                    launch.Text("grid"), launch.Text("block"), launch.Number<uint64_t>("regs"),
                    launch.SharedBytes(), launch.Occupancy(), UsesMatrixUnits(name)});
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition KernelsTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {
      .name = "kernels",
      .question = "Which GPU kernels cost most?",
      .why_empty = "no kernel ran on a GPU",
      .columns = {{"name", Unit::kLongText, "A kernel has a row for each op and shape of launch"},
                  {"op", Unit::kLongText, "The HLO op that launched it, or else the framework's"},
                  {"count", Unit::kCount, "Launches, on all GPUs"},
                  {"total_us", kUs, "Their time, summed"},
                  {"share", Unit::kShare, "Of all kernels' time, from 0 to 1"},
                  {"mean_us", kUs, "Of one launch"},
                  {"min_us", kUs, "The shortest launch"},
                  {"max_us", kUs, "The longest launch"},
                  {"grid", Unit::kText, "Blocks, as x,y,z"},
                  {"block", Unit::kText, "Threads of a block, as x,y,z"},
                  {"registers", Unit::kCount, "For each thread"},
                  {"shared_bytes", Unit::kBytes, "Shared memory of a block, static and dynamic"},
                  {"occupancy", Unit::kShare, "The theoretical one that the profiler recorded"},
                  {"tensor_cores", Unit::kFlag, "Whether its name shows a matrix instruction"}},
      .recipe = {Map, Reduce}};
}

}  // namespace fleetprof
