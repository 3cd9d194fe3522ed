// Transfers between TPU slices, which cross the data centre's network by way of the host.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/trace.h"

namespace fleetprof {

struct HostSlice;

// All transfers of one rendezvous on one core. Times are sums, in picoseconds.
struct SliceTransfers {
  enum Op : uint8_t { kSend, kSendDone, kRecv, kRecvDone, kOpCount };

  std::string device;
  std::string program;
  uint64_t program_id = 0;
  std::string rendezvous;
  std::string type;  // "ALL_REDUCE"; empty if the HLO does not tell.
  std::string send_op;
  std::string recv_done_op;
  std::optional<double> network_bytes;  // Of one transfer.

  uint64_t count = 0;
  double observed = 0;
  double slack = 0;
  std::array<double, kOpCount> in_op{};
};

struct HostTransfers {
  std::vector<SliceTransfers> list;
  bool lacks_hlo = false;  // Some host transfers could not be paired for want of it.
};

// A transfer counts if its send and its recv-done were recorded, and the send is in the steps that
// were asked for.
absl::StatusOr<HostTransfers> FindSliceTransfers(const HostSlice& host);

}  // namespace fleetprof
