#include "import/xla/allocators.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <iterator>
#include <map>
#include <mutex>
#include <tuple>

#include "base/spill.h"
#include "base/text.h"
#include "import/xla/scopes.h"

namespace fleetprof {
namespace {

enum Field : uint8_t {
  kAllocatorName,
  kIndexOnHost,
  kDeviceOrdinal,
  kHeap,
  kReserved,
  kFree,
  kLifetimePeak,
  kFragmentation,
  kAddress,
  kBlock,
  kRequested,
  kOp,
  kRegion,
  kElementType,
  kShape,
};
constexpr std::string_view kFieldNames[] = {
    "allocator_name",    "index_on_host",   "device_ordinal",
    "bytes_allocated",   "bytes_reserved",  "bytes_available",
    "peak_bytes_in_use", "fragmentation",   "addr",
    "allocation_bytes",  "requested_bytes", "tf_op",
    "region_type",       "data_type",       "shape"};

using Fields = std::span<const ArgumentView>;

enum class Action : uint8_t { kNone, kAllocate, kRelease };

// By type; empty if the plane has no memory events.
std::vector<Action> ActionsOf(const Plane& plane) {
  std::vector<Action> actions;
  for (size_t i = 0; i < plane.types.size(); ++i) {
    const bool allocates = plane.types[i].name == "MemoryAllocation";
    if (!allocates && plane.types[i].name != "MemoryDeallocation") continue;
    actions.resize(plane.types.size());
    actions[i] = allocates ? Action::kAllocate : Action::kRelease;
  }
  return actions;
}

// Older allocators print a null pointer where they have nothing to say.
std::string_view TextOf(const ArgumentView& argument) {
  return argument.Text() == "(null)" ? std::string_view() : argument.Text();
}

// Of TensorFlow's DataType, whose 0 is "none".
std::string ElementTypeName(int64_t number) {
  constexpr std::string_view kNames[] = {
      "",         "float32",   "float64", "int32",       "uint8",        "int16",   "int8",
      "string",   "complex64", "int64",   "bool",        "qint8",        "quint8",  "qint32",
      "bfloat16", "qint16",    "quint16", "uint16",      "complex128",   "float16", "resource",
      "variant",  "uint32",    "uint64",  "float8_e5m2", "float8_e4m3fn"};
  return number >= 0 && number < std::ssize(kNames) ? std::string(kNames[number])
                                                    : fmt::format("type {}", number);
}

MemorySample SampleOf(Fields fields) {
  MemorySample sample{.address = fields[kAddress].Integer(),
                      .block_bytes = AsByteCount(fields[kBlock].Integer()),
                      .requested_bytes = AsByteCount(fields[kRequested].Integer()),
                      .heap_bytes = AsByteCount(fields[kHeap].Integer()),
                      .reserved_bytes = AsByteCount(fields[kReserved].Integer()),
                      .free_bytes = AsByteCount(fields[kFree].Integer()),
                      .lifetime_peak_bytes = AsByteCount(fields[kLifetimePeak].Integer())};
  const std::optional<double> fragmentation = fields[kFragmentation].Number();
  if (fragmentation && std::isfinite(*fragmentation)) sample.fragmentation = fragmentation;
  return sample;
}

// TensorFlow says which op a block is for, and whether it is that op's result.
void Classify(BlockPurpose& purpose) {
  Layer layer = ReadScopes(purpose.op).layer;
  purpose.layer = std::move(layer.path);
  const bool is_kept = purpose.region == "output" &&
                       (layer.pass == Pass::kForward || layer.pass == Pass::kRecomputation);
  if (purpose.region == "output" || purpose.region == "temp")
    purpose.kind = is_kept ? MemoryKind::kActivations : MemoryKind::kTemporaries;
}

bool IsOfHost(std::string_view allocator) {
  return ContainsIgnoringCase(allocator, "host") || ContainsIgnoringCase(allocator, "cpu");
}

// Collects one allocator's samples, and keeps each purpose once.
class AllocatorBuilder {
 public:
  void Add(MemorySample sample, Fields fields) {
    const std::tuple key(TextOf(fields[kOp]), TextOf(fields[kRegion]),
                         fields[kElementType].Integer().value_or(0), TextOf(fields[kShape]));
    auto found = indexes_.find(key);
    if (found == indexes_.end()) {
      found = indexes_.emplace(key, purposes_.size()).first;
      const auto& [op, region, element_type, shape] = key;
      BlockPurpose& purpose = purposes_.emplace_back(BlockPurpose{
          ToValidUtf8(op), ToValidUtf8(region), ElementTypeName(element_type), ToValidUtf8(shape)});
      if (Contains(purpose.op, "/")) Classify(purpose);
    }
    sample.purpose = found->second;
    samples_.push_back(sample);
  }

  Allocator Finish(std::string name) && {
    SortAndMatchReleases(samples_);
    const bool is_on_host = IsOfHost(name);
    return {std::move(name), std::move(samples_), std::move(purposes_), is_on_host};
  }

 private:
  std::map<std::tuple<std::string, std::string, int64_t, std::string>, uint32_t, std::less<>>
      indexes_;
  std::vector<BlockPurpose> purposes_;
  SpillVector<MemorySample> samples_;
};

using Builders = std::map<std::string, AllocatorBuilder>;

// A subprocess's plane is called "/host:CPU [pid]", and its allocators are its own.
void NameAllocator(const Plane& plane, Fields fields, std::string& name) {
  name = fields[kAllocatorName].Text();
  if (name.empty()) {
    const std::optional<int64_t> device =
        fields[fields[kIndexOnHost].has_value() ? kIndexOnHost : kDeviceOrdinal].Integer();
    name = device ? fmt::format("device {}", *device) : "unnamed";
  }
  if (const size_t process = plane.name.find(" ["); process != std::string::npos) {
    name.append(plane.name, process);
  }
}

// Calls `visit(event, action, fields)` for the plane's allocations and releases, with only
// the fields up to `last`.
template <typename Visit>
absl::Status VisitActions(const Trace& trace, uint32_t plane_index, Field last,
                          Details::Visits visits, const Visit& visit) {
  if (trace.planes[plane_index].kind != Plane::Kind::kHost) return absl::OkStatus();
  const Plane& plane = trace.planes[plane_index];
  const std::vector<Action> actions = ActionsOf(plane);
  for (uint32_t t = 0; !actions.empty() && t < plane.tracks.size(); ++t) {
    const Track& track = plane.tracks[t];
    if (!track.HasEvent([&](uint32_t type) { return actions[type] != Action::kNone; })) continue;
    FP_RETURN_IF_ERROR(trace.VisitEvents(
        plane_index, t, std::span(kFieldNames).first(last + 1),
        [&](size_t event, Fields fields) {
          if (const Action action = actions[track.type[event]]; action != Action::kNone)
            visit(EventRef{plane_index, t, static_cast<uint32_t>(event)}, action, fields);
        },
        visits));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Allocator>> ReadAllocators(const Trace& trace) {
  Builders builders;
  std::string allocator;
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    FP_RETURN_IF_ERROR(VisitActions(trace, p, kShape, Details::Visits::kInOrder,
                                    [&](EventRef event, Action action, Fields fields) {
                                      MemorySample sample = SampleOf(fields);
                                      sample.time = SpanOf(trace, event).begin;
                                      sample.plane = p;
                                      sample.is_allocation = action == Action::kAllocate;
                                      NameAllocator(trace.planes[p], fields, allocator);
                                      builders[allocator].Add(sample, fields);
                                    }));
  }
  std::vector<Allocator> allocators;
  for (auto& [name, builder] : builders) {
    allocators.push_back(std::move(builder).Finish(ToValidUtf8(name)));
  }
  std::ranges::stable_sort(allocators, NaturalLess, &Allocator::name);
  return allocators;
}

absl::StatusOr<MemoryOutline> OutlineMemory(const HostModel& model) {
  MemoryOutline outline;
  std::mutex mutex;
  std::atomic<int64_t> most = 0;
  EventRef first_at_peak{};
  const auto see = [&](EventRef event, Action, Fields fields) {
    MemorySample sample{.heap_bytes = AsByteCount(fields[kHeap].Integer()),
                        .reserved_bytes = AsByteCount(fields[kReserved].Integer())};
    const std::optional<int64_t> used = sample.heap_bytes ? sample.UsedBytes() : std::nullopt;
    if (!used || *used < most) return;
    std::string name;
    NameAllocator(model.trace.planes[event.plane], fields, name);
    if (model.UsesAccelerators() && IsOfHost(name)) return;
    const std::lock_guard lock(mutex);
    if (outline.peak && (*used < most || (*used == most && first_at_peak < event))) return;
    sample.free_bytes = AsByteCount(fields[kFree].Integer());
    outline.peak = {ToValidUtf8(name), *used, sample.CapacityBytes()};
    most = *used;
    first_at_peak = event;
  };
  for (uint32_t p = 0; p < model.trace.planes.size(); ++p) {
    FP_RETURN_IF_ERROR(VisitActions(model.trace, p, kFree, Details::Visits::kAtOnce, see));
  }
  return outline;
}

}  // namespace fleetprof
