#pragma once

#include <cstdint>
#include <string_view>

#include <string>
#include "base/status.h"

namespace fleetprof {

// An amount of memory, of at least 1M.
// As Kubernetes writes them: 2G is 2,000,000,000 bytes, and 2Gi is 2,147,483,648.
absl::StatusOr<uint64_t> ParseSize(std::string_view text);

// A positive amount such as 1.2e15, 4M, 312 T or 4,194,304. INVALID_ARGUMENT shows the forms.
absl::StatusOr<double> ParseAmount(std::string_view text);

// Three digits and a prefix, such as "1.23 G"; under a thousand, the number alone.
std::string FormatAmount(double amount);

}  // namespace fleetprof
