#include "import/torch/memory.h"
#include <fmt/core.h>
#include <cmath>
#include <map>
#include "base/text.h"

namespace fleetprof::torch {
namespace {

using Entries = std::span<const ArgumentReader::Entry>;

// Calls `visit(event, arguments)` for the events of those categories.
template <typename Visit>
absl::Status ForEachOf(std::initializer_list<Category> categories, const Trace& trace,
                       const ProcessFacts& facts, const Visit& visit) {
  const std::unique_ptr<ArgumentReader> reader = trace.details->NewArgumentReader();
  const auto is_wanted = [&](uint32_t type) {
    return std::ranges::count(categories, facts.KindOnHost(type).category) > 0;
  };
  const std::vector<Track>& threads = trace.planes[kHostPlane].tracks;
  for (uint32_t t = 0; t < threads.size(); ++t) {
    if (!threads[t].HasEvent(is_wanted)) continue;
    for (uint32_t i = 0; i < threads[t].size(); ++i) {
      if (!is_wanted(threads[t].type[i])) continue;
      FP_ASSIGN_OR_RETURN(const Entries arguments, reader->Read(kHostPlane, t, i));
      visit(EventRef{kHostPlane, t, i}, arguments);
    }
  }
  return absl::OkStatus();
}

std::optional<int64_t> GpuIn(Entries arguments) {
  return GpuOf(ValueIn(arguments, "Device Type").Integer(),
               ValueIn(arguments, "Device Id").Integer());
}

std::string NameOfAllocator(std::optional<int64_t> gpu) {
  return gpu ? fmt::format("GPU:{}", *gpu) : "CPU";
}

std::optional<int64_t> CapacityOf(std::optional<int64_t> gpu, const ProcessFacts& facts) {
  return gpu ? AsByteCount(facts.header.ModelOf(*gpu).memory_bytes) : std::nullopt;
}

const CallSite* SiteOf(const Trace& trace, const ProcessFacts& facts, EventRef event) {
  const uint32_t site =
      facts.origins[kHostPlane][trace.planes[kHostPlane].tracks[event.track].type[event.event]]
          .site;
  return site == kAbsent ? nullptr : &facts.sites[site];
}

// What a block is follows from the pass that makes it, and whether that pass frees it again.
MemoryKind KindOfBlock(Pass made_in, std::optional<Pass> freed_in) {
  if (made_in == Pass::kForward || made_in == Pass::kRecomputation) return MemoryKind::kActivations;
  if (made_in == Pass::kOptimizer)
    return freed_in ? MemoryKind::kTemporaries : MemoryKind::kOptimizerState;
  if (made_in == Pass::kOther) return MemoryKind::kUnknown;
  return freed_in == Pass::kBackward || freed_in == Pass::kRecomputation ? MemoryKind::kTemporaries
                                                                         : MemoryKind::kGradients;
}

// Each sample comes with its site as its purpose, or kAbsent.
void FindPurposes(Allocator& allocator, const ProcessFacts& facts) {
  std::ranges::stable_sort(allocator.samples, {}, &MemorySample::time);
  const CallSite nowhere{};
  absl::flat_hash_map<uint64_t, Pass> freed_in;  // By address, next after the sample at hand.
  absl::flat_hash_map<std::pair<std::string_view, MemoryKind>, uint32_t> numbers;
  for (auto sample = allocator.samples.rbegin(); sample != allocator.samples.rend(); ++sample) {
    const CallSite& site = sample->purpose == kAbsent ? nowhere : facts.sites[sample->purpose];
    const auto release = freed_in.extract(sample->address.value_or(0));
    if (!sample->is_allocation) freed_in[sample->address.value_or(0)] = site.pass;
    // The op that frees a block is not what the block was for.
    const CallSite& maker = sample->is_allocation ? site : nowhere;
    const MemoryKind kind =
        KindOfBlock(maker.pass, release ? std::optional(release.mapped()) : std::nullopt);
    sample->purpose = numbers.try_emplace({maker.name, kind}, numbers.size()).first->second;
    if (sample->purpose == allocator.purposes.size())
      allocator.purposes.push_back(
          {.op = std::string(maker.name), .layer = std::string(maker.layer), .kind = kind});
  }
}

}  // namespace

absl::StatusOr<std::vector<Allocator>> ReadAllocators(const Trace& trace,
                                                      const ProcessFacts& facts) {
  std::map<std::optional<int64_t>, std::pair<Allocator, std::optional<int64_t>>> by_gpu;
  const auto add = [&](EventRef event, Entries arguments) {
    const std::optional<int64_t> gpu = GpuIn(arguments);
    const auto [entry, is_new] = by_gpu.try_emplace(gpu);
    auto& [allocator, capacity] = entry->second;
    if (is_new)
      entry->second = {{.name = NameOfAllocator(gpu), .is_on_host = !gpu}, CapacityOf(gpu, facts)};
    const int64_t bytes = std::max(ValueIn(arguments, "Bytes").Integer().value_or(0), -INT64_MAX);
    const CallSite* site = SiteOf(trace, facts, event);
    MemorySample sample{
        .time = SpanOf(trace, event).begin,
        .plane = kHostPlane,
        .is_allocation = bytes > 0,
        .purpose = site == nullptr ? kAbsent : static_cast<uint32_t>(site - facts.sites.data()),
        .address = ValueIn(arguments, "Addr").Integer(),
        .block_bytes = AsByteCount(std::abs(bytes)),
        .heap_bytes = AsByteCount(ValueIn(arguments, "Total Allocated").Integer())};
    if (capacity && sample.heap_bytes)
      sample.free_bytes = AsByteCount(*capacity - *sample.heap_bytes);
    allocator.samples.push_back(sample);
  };
  FP_RETURN_IF_ERROR(ForEachOf({Category::kMemory}, trace, facts, add));
  std::vector<Allocator> allocators;
  for (auto& [gpu, parts] : by_gpu) {
    FindPurposes(parts.first, facts);
    SortAndMatchReleases(parts.first.samples);
    allocators.push_back(std::move(parts.first));
  }
  return allocators;
}

absl::StatusOr<MemoryOutline> OutlineMemory(const HostModel& model, const ProcessFacts& facts) {
  MemoryOutline outline;
  for (const auto& [gpu, bytes] : facts.peak_bytes) {
    if ((gpu || !model.UsesAccelerators()) && (!outline.peak || bytes > outline.peak->bytes))
      outline.peak = {NameOfAllocator(gpu), bytes, CapacityOf(gpu, facts)};
  }
  const auto add = [&](EventRef event, Entries arguments) {
    const Interval at = SpanOf(model.trace, event);
    if (outline.failures++ > 0 && outline.first_failure->at.begin <= at.begin) return;
    const CallSite* site = SiteOf(model.trace, facts, event);
    outline.first_failure = {at,
                             NameOfAllocator(GpuIn(arguments)),
                             AsByteCount(ValueIn(arguments, "Bytes").Integer()),
                             AsByteCount(ValueIn(arguments, "Total Allocated").Integer()),
                             std::string(site == nullptr ? "" : site->name),
                             std::string(site == nullptr ? "" : site->source())};
  };
  FP_RETURN_IF_ERROR(ForEachOf({Category::kFailedAllocation}, model.trace, facts, add));
  return outline;
}

absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const Trace& trace,
                                                        const ProcessFacts& facts) {
  std::map<std::string, CounterSeries> by_name;
  const auto add_reading = [&](EventRef event, const std::string& name, const ArgumentView& value) {
    if (!value.Text().empty() || !std::isfinite(value.Number().value_or(NAN))) return;
    const auto [series, is_new] =
        by_name.try_emplace(name, CounterSeries{kHostPlane, event.track, name});
    series->second.readings.push_back({SpanOf(trace, event).begin, value});
  };
  const auto add = [&](EventRef event, Entries arguments) {
    if (const std::string_view name = TypeOf(trace, event).name; name != "[memory]") {
      for (const auto& [key, value] : arguments)
        add_reading(event, fmt::format("{} {}", name, key), value);
    } else if (const std::optional<int64_t> gpu = GpuIn(arguments)) {
      add_reading(event, NameOfAllocator(gpu) + " reserved bytes",
                  ValueIn(arguments, "Total Reserved"));
    }
  };
  FP_RETURN_IF_ERROR(ForEachOf({Category::kMemory, Category::kCounter}, trace, facts, add));
  std::vector<CounterSeries> all;
  for (auto& [name, series] : by_name) {
    std::ranges::stable_sort(series.readings, {}, &CounterReading::time);
    all.push_back(std::move(series));
  }
  std::ranges::stable_sort(all, {}, &CounterSeries::track);
  return all;
}

}  // namespace fleetprof::torch
