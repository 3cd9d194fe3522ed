#include "cli/memory_flag.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <new>

#include "base/memory_limit.h"
#include "base/text.h"

// The other forms of new and delete call these. A sanitizer brings its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* operator new(size_t size) {
  if (void* const block = fleetprof::AllocateWithinLimit(size)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { fleetprof::ReleaseWithinLimit(block); }
void operator delete(void* block, size_t) noexcept { fleetprof::ReleaseWithinLimit(block); }
#endif

namespace fleetprof::cli {
namespace {

// As Kubernetes writes them: 2G is 2,000,000,000 bytes, and 2Gi is 2,147,483,648.
absl::StatusOr<uint64_t> ParseSize(const std::string& text) {
  double bytes = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, bytes);
  std::string unit = ToLower(Trim({rest, end}));
  if (unit.ends_with('b')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit.back() == 'i';
  if (is_binary) unit.pop_back();
  const size_t power = unit.size() == 1 ? std::string_view("kmgt").find(unit[0]) + 1 : 0;
  bytes *= std::pow(is_binary ? 1024 : 1000, power);
  if (error == std::errc() && (unit.empty() || power > 0) && bytes >= 1e6 && bytes < 1e18) {
    return static_cast<uint64_t>(bytes);
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not a size of at least 1M, such as 500M, 2G or 1.5Gi", text));
}

absl::Status SetLimit(const std::string& text) {
  constexpr uint64_t kLeastThatHolds = 200'000'000;
  FP_ASSIGN_OR_RETURN(const uint64_t bytes, ParseSize(text));
  if (bytes < kLeastThatHolds) {
    fmt::print(stderr, "warning: a memory limit under {} may be exceeded\n",
               FormatBytes(kLeastThatHolds));
  }
  SetMemoryLimit(bytes);
  return absl::OkStatus();
}

}  // namespace

Flag MemoryLimitFlag() {
  return {"--memory-limit", "SIZE",
          "Keep on disk what does not fit, as in 2G (default: 3/4 of the container or machine)",
          SetLimit};
}

}  // namespace fleetprof::cli
