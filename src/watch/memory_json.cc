#include "watch/memory_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace fleetprof::watch {

NLOHMANN_JSON_SERIALIZE_ENUM(Trouble, {{Trouble::kSlow, "slow"},
                                       {Trouble::kStall, "stall"},
                                       {Trouble::kHang, "hang"},
                                       {Trouble::kLostHosts, "lost_hosts"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Usual::Sample, mean_ms, median_ms, longest_ms,
                                                unstepped_ms, stragglers, stall_kind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Usual, samples, later, short_gaps_ms,
                                                long_gap_shares, baseline, baseline_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OpenAlert, trouble, kind, hosts, window,
                                                since_unix_ms, seen_unix_ms, clean_windows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Memory, windows, usual, kind, serves, hosts, open,
                                                longest_stall_ms, last_stall_unix_ms,
                                                stall_interval_ms)

Json MemoryJson(const Memory& memory) { return nlohmann::json(memory); }

absl::StatusOr<Memory> MemoryFrom(const Json& json) {
  try {
    Memory memory = nlohmann::json(json).get<Memory>();
    std::erase_if(memory.usual, [](const auto& each) { return each.second.samples.empty(); });
    return memory;
  } catch (const nlohmann::json::exception& error) {
    return absl::DataLossError(error.what());
  }
}

}  // namespace fleetprof::watch
