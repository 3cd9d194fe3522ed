// A program's collectives and transfers, read without building its module.
#pragma once

#include <functional>
#include <string_view>

#include "base/status.h"
#include "import/xla/hlo/attributes.h"
#include "import/xla/hlo/shape.h"

namespace fleetprof::hlo {

// The views point into the proto. An op that ends a transfer, and an async-start or fusion that
// wraps one, has the kind, sizes and attributes of that transfer.
struct Collective {
  enum class Phase { kWhole, kStart, kDone };

  std::string_view name;
  std::string_view opcode;  // Its own: "all-reduce-start", "async-done".
  std::string_view kind;    // "all-reduce", "send".
  Phase phase = Phase::kWhole;
  std::string_view start_name;  // The op that began it; its own name if no other is known to have.
  // On one device.
  uint64_t operand_bytes = 0;
  uint64_t result_bytes = 0;
  Attributes attributes;  // For source_target_pairs(), channel_id() and the like.
};

// "all-gather" for that opcode and its -start and -done. Empty if it is no collective, send or
// recv.
std::string_view CollectiveKind(std::string_view opcode);

// The size of what a collective with that opcode and shape delivers. The shape of one that only
// starts also holds its operands and bookkeeping.
uint64_t DeliveredBytes(std::string_view opcode, const Shape& shape);

// DATA_LOSS if the serialised HloProto is malformed.
absl::Status VisitCollectives(std::string_view hlo_proto,
                              const std::function<void(const Collective&)>& visit);

}  // namespace fleetprof::hlo
