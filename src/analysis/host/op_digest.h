// The little that a report keeps of what a host's ops are and do.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>
#include "analysis/host/self_time.h"
#include "model/importer.h"

namespace fleetprof {

// Ops that do the same on the same shapes, in the repeats of one layer. Unknown text is empty.
struct LikeOps {
  // What they have in common. A star in the layer stands for several numbers.
  std::string title;
  std::string layer;
  Pass pass = Pass::kOther;
  std::string shape;
  std::string program;
  // Of the longest of them.
  std::string op;
  std::string source;
  Activity activity = Activity::kOther;

  uint64_t ops = 0;
  uint64_t count = 0;  // Executions, or calls of the framework's op.
  double self_ms = 0;

  // Such as "dot_general bf16[8,512] in layers_*/mlp, backward".
  std::string Name() const;
};

// The waste of one kind, in the measured steps or else the capture.
struct WasteTotal {
  double saved_ms = 0;  // Summed over the units.
  // The like ops that waste most, and what shows it in the longest of them.
  LikeOps foremost;
  std::string detail;
  // By the name of an op: the share of its and its namesakes' time that a fix saves.
  std::map<std::string, double> saved_shares;
};

struct SlowOp {
  std::string name;
  double ms;          // A step, in the mean over the devices.
  double efficiency;  // The share of its roofline that it reaches.
};

// Sums over the units, in the measured steps or else the capture.
struct FlopCount {
  double flops = 0;
  double normalized_flops = 0;
  double op_ms = 0;
  double unknown_ms = 0;  // The part in ops that may do much arithmetic, of an unknown amount.
};

struct OpDigest {
  // Over the whole capture, the longest first. Beyond the first ten, those under 0.1% are left out.
  std::vector<LikeOps> groups;
  FlopCount flops;
  std::map<Waste::Kind, WasteTotal> waste;
  // The few ops that take much of a step, at under half of what the hardware allows.
  std::vector<SlowOp> slow;
};

// `times` and `facts` lie beside the model's ops. The slice is of the measured steps, if there are
// any.
absl::StatusOr<OpDigest> DigestOps(const HostSlice& host, std::span<const OpTimes> times,
                                   std::span<const OpFacts> facts);

// The like ops of several hosts, the longest first.
std::vector<LikeOps> JoinLikeOps(std::span<const std::span<const LikeOps>> hosts);

// The share of its time that fixing its waste saves. 0 if it has none, or runs well all the same.
double SavedShare(const OpFacts& facts, const OpTotals& totals);

}  // namespace fleetprof
