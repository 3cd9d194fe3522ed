// The one rule that keeps a small input from filling memory or disk. docs/limits.md has the others.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/status.h"

namespace fleetprof {

// The most that `size` bytes may grow to, by being unpacked or by referring to one text many times.
constexpr uint64_t ExpansionLimit(uint64_t size) {
  constexpr uint64_t kBeyondAnyFile = uint64_t{1} << 52;
  return (1 << 20) + 256 * std::min(size, kBeyondAnyFile);
}

// RESOURCE_EXHAUSTED, for references that repeat a text to more than `limit` bytes in all.
absl::Status TooRepetitive(uint64_t limit);

// Holds the copies that are made of an input's texts to its ExpansionLimit. Thread-safe.
class TextAllowance {
 public:
  explicit TextAllowance(uint64_t input_size) : limit_(ExpansionLimit(input_size)) {}

  void Spend(uint64_t bytes) { spent_ += bytes; }
  bool IsOverdrawn() const { return spent_ > limit_; }
  absl::Status status() const { return IsOverdrawn() ? TooRepetitive(limit_) : absl::OkStatus(); }

 private:
  const uint64_t limit_;
  std::atomic<uint64_t> spent_ = 0;
};

}  // namespace fleetprof
