#include "import/xla/ops/device_models.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace fleetprof {
namespace {

struct Architecture {
  int version;  // Ten times the major compute capability, plus the minor.
  std::string_view name;
  // What one core does in a cycle.
  double flops;
  double shared_bytes;
};

// A version that is not listed is like the next lower one.
constexpr Architecture kNvidia[] = {
    {120, "Blackwell", 1024, 256}, {100, "Blackwell", 8192, 256}, {90, "Hopper", 4096, 256},
    {89, "Ada", 1024, 256},        {86, "Ampere", 1024, 256},     {80, "Ampere", 2048, 256},
    {75, "Turing", 1024, 256},     {70, "Volta", 1024, 256},      {60, "Pascal", 256, 256},
    {50, "Maxwell", 256, 256},     {30, "Kepler", 384, 256},      {20, "Fermi", 64, 64}};

// Version 9.0 also covers older chips, so only a name tells these two.
constexpr Architecture kAmd[] = {{95, "gfx950", 4096, 256},
                                 {94, "gfx942", 2048, 128},
                                 {-1, "gfx90a", 1024, 128},
                                 {-1, "gfx908", 1024, 128}};

std::optional<double> Positive(const Plane& plane, std::string_view name, double scale = 1) {
  const double value = plane.FindArgument(name).Number().value_or(0) * scale;
  return value > 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

const Architecture* FindArchitecture(const Plane& plane, bool is_amd, std::string_view name) {
  const double version = Positive(plane, "compute_cap_major", 10).value_or(0) +
                         Positive(plane, "compute_cap_minor").value_or(0);
  if (is_amd) {
    const auto found = std::ranges::find_if(kAmd, [&](const Architecture& each) {
      return each.version == version || name.find(each.name) != std::string_view::npos;
    });
    return found == std::end(kAmd) ? nullptr : found;
  }
  const auto found = std::ranges::find_if(
      kNvidia, [&](const Architecture& each) { return each.version <= version; });
  return found == std::end(kNvidia) ? nullptr : found;
}

DeviceModel GpuModel(const Plane& plane) {
  const std::string_view vendor = plane.FindArgument("device_vendor").Text();
  const bool is_amd = vendor == "AMD";
  DeviceModel model{.name = std::string(plane.FindArgument("gpu_device_name").Text()),
                    .cores = plane.FindArgument("core_count").Integer(),
                    .clock_ghz = Positive(plane, "clock_rate", 1e-6),
                    .memory_bytes = Positive(plane, "memory_size")};
  std::optional<double>& hbm = model.peaks.gb_per_s[kHbm];
  hbm = Positive(plane, "memory_bandwidth", 1e-9);

  // Profiles from before there was a second vendor name none.
  const bool is_known = is_amd || vendor.empty() || ToLower(vendor) == "nvidia";
  const Architecture* architecture =
      is_known ? FindArchitecture(plane, is_amd, model.name) : nullptr;
  if (architecture == nullptr) {
    if (model.name.empty()) model.name = Trim(fmt::format("{} GPU", vendor));
    return model;
  }
  if (model.name.empty()) {
    model.name = fmt::format("{} {}", is_amd ? "AMD" : "NVIDIA", architecture->name);
  }
  if (model.cores > 0 && model.clock_ghz) {
    const double cycles = static_cast<double>(*model.cores) * *model.clock_ghz;
    model.peaks.gflop_per_s = cycles * architecture->flops;
    model.shared_memory_gb_per_s = cycles * architecture->shared_bytes;
  }
  // ROCm's profiler counts two transfers a cycle where HBM3 makes four, so it writes 2,662 GB/s
  // for an MI300X that has 5,325. No chip of these generations is slower than that one.
  if (is_amd && architecture->version >= 94 && hbm && *hbm < 4500) *hbm *= 2;
  return model;
}

}  // namespace

DeviceModel ModelOf(const Plane& plane) {
  if (plane.kind == Plane::Kind::kHost) return {.name = "CPU"};
  DeviceModel model;
  if (plane.kind == Plane::Kind::kGpu) {
    model = GpuModel(plane);
  } else {
    model.name = plane.FindArgument("device_type_string").Text();
    if (model.name.empty()) model.name = "TPU";
  }
  if (const auto stated = Positive(plane, "peak_teraflops_per_second", 1e3)) {
    model.peaks.gflop_per_s = stated;
  }
  constexpr std::string_view kPaths[] = {"hbm", "cmem_rd", "cmem_wr", "vmem_rd", "vmem_wr"};
  for (size_t path = 0; path < kMemoryPaths; ++path) {
    const std::string name = fmt::format("peak_{}_bw_gigabytes_per_second", kPaths[path]);
    if (const auto stated = Positive(plane, name)) model.peaks.gb_per_s[path] = stated;
  }
  return model;
}

}  // namespace fleetprof
