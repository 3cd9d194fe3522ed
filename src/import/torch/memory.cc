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

// Nothing for the CPU.
std::optional<int64_t> GpuOf(Entries arguments) {
  if (ValueIn(arguments, "Device Type").Integer().value_or(0) == 0) return std::nullopt;
  return ValueIn(arguments, "Device Id").Integer().value_or(0);
}

std::string NameOfAllocator(std::optional<int64_t> gpu) {
  return gpu ? fmt::format("GPU:{}", *gpu) : "CPU";
}

struct AllocatorParts {
  Allocator allocator;
  std::optional<int64_t> capacity;
  absl::flat_hash_map<std::string_view, uint32_t> purposes;
};

}  // namespace

absl::StatusOr<std::vector<Allocator>> ReadAllocators(const Trace& trace,
                                                      const ProcessFacts& facts) {
  std::map<std::optional<int64_t>, AllocatorParts> by_gpu;
  const auto add = [&](EventRef event, Entries arguments) {
    const std::optional<int64_t> gpu = GpuOf(arguments);
    const auto [entry, is_new] =
        by_gpu.try_emplace(gpu, AllocatorParts{{.name = NameOfAllocator(gpu)}});
    auto& [allocator, capacity, purposes] = entry->second;
    if (is_new && gpu) capacity = AsByteCount(facts.header.ModelOf(*gpu).memory_bytes);
    const int64_t bytes = std::max(ValueIn(arguments, "Bytes").Integer().value_or(0), -INT64_MAX);
    MemorySample sample{.time = SpanOf(trace, event).begin,
                        .plane = kHostPlane,
                        .is_allocation = bytes > 0,
                        .address = ValueIn(arguments, "Addr").Integer(),
                        .block_bytes = AsByteCount(std::abs(bytes)),
                        .heap_bytes = AsByteCount(ValueIn(arguments, "Total Allocated").Integer())};
    if (capacity && sample.heap_bytes)
      sample.free_bytes = AsByteCount(*capacity - *sample.heap_bytes);
    // The op that frees a block is not what the block was for.
    const std::string_view op = sample.is_allocation ? TypeOf(trace, event).scope : "";
    sample.purpose = purposes.try_emplace(op, purposes.size()).first->second;
    if (sample.purpose == allocator.purposes.size())
      allocator.purposes.push_back({.op = std::string(op)});
    allocator.samples.push_back(sample);
  };
  FP_RETURN_IF_ERROR(ForEachOf({Category::kMemory}, trace, facts, add));
  std::vector<Allocator> allocators;
  for (auto& [gpu, parts] : by_gpu) {
    SortAndMatchReleases(parts.allocator.samples);
    allocators.push_back(std::move(parts.allocator));
  }
  return allocators;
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
    } else if (const std::optional<int64_t> gpu = GpuOf(arguments)) {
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
