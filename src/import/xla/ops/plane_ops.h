// The ops of one plane, and what the readers of each kind of plane share.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "model/intervals.h"
#include "model/op_facts.h"
#include "base/status.h"

namespace fleetprof {

struct HostView;
class EagerCalls;
class OpDescriber;

struct Op {
  OpFacts facts;
  OpTotals totals;
};

struct DeviceUse {
  std::string name;  // As a plane's: "/device:TPU:0".
  DeviceModel model;
  double span = 0;  // From its first event to its last, within the steps that were asked for.
  double busy = 0;  // The part of it in which some op ran.
  std::optional<double> duty_cycle;
  bool is_sparse_core = false;  // Its time is within that of the ops that it works for.
  OpWork work;
  // Over the whole capture, where the profiler read them from the host's TPUs.
  std::optional<double> mxu_utilization;
  std::optional<double> hbm_utilization;

  // Gives what an op did here its work and the device's peaks, and the device that work.
  void Claim(const OpFacts& facts, OpTotals& totals);
};

struct PlaneOps {
  std::vector<Op> ops;  // A key may occur more than once.
  std::vector<DeviceUse> devices;
  double host_idle = 0;

  size_t Add(OpFacts facts);
  // The device claims the ops from `first` on.
  void AddDevice(DeviceUse device, size_t first = 0);
};

// In place of an index into `PlaneOps::ops`.
inline constexpr size_t kNoOp = SIZE_MAX;

// What Nesting needs of an op. Many sets of whole OpTotals would take tens of megabytes.
struct OpTimes {
  struct {
    uint64_t count = 0;
    double total = 0;
    double self = 0;
  } totals;
};

// Charges the events of one track, given in order of their starts, to their ops: to the `count`,
// `total` and `self` of their `totals`.
template <typename AnyOp>
class Nesting {
 public:
  explicit Nesting(std::vector<AnyOp>& ops) : ops_(ops) {}

  // An event of `kNoOp` is not counted, but still takes its time from the one around it.
  void Enter(size_t op, Interval span) {
    while (!open_.empty() &&
           (open_.back().span.end < span.end || open_.back().span.begin > span.begin)) {
      open_.pop_back();
    }
    // Where children overlap each other, the parent loses that time once.
    if (!open_.empty() && span.end > open_.back().children_end) {
      Open& parent = open_.back();
      Charge(parent.op, std::max(span.begin, parent.children_end) - span.end);
      parent.children_end = span.end;
    }
    if (span.length() > 0) open_.push_back({op, span, span.begin});
    if (op == kNoOp) return;
    ++ops_[op].totals.count;
    ops_[op].totals.total += static_cast<double>(span.length());
    Charge(op, span.length());
  }

  // The self time of all that was counted.
  double self() const { return self_; }

 private:
  struct Open {
    size_t op;
    Interval span;
    Picos children_end;
  };

  void Charge(size_t op, Picos self) {
    if (op == kNoOp) return;
    ops_[op].totals.self += static_cast<double>(self);
    self_ += static_cast<double>(self);
  }

  std::vector<AnyOp>& ops_;
  std::vector<Open> open_;
  double self_ = 0;
};

// From the first start to the last end, of the parts of spans that lie in their windows.
class Hull {
 public:
  // Returns that part, which is empty if there is none.
  Interval Add(Interval span, Interval window) {
    const Interval part{std::max(span.begin, window.begin), std::min(span.end, window.end)};
    if (part.end < part.begin) return {};
    hull_ = {std::min(hull_.begin, part.begin), std::max(hull_.end, part.end)};
    return part;
  }
  void Add(const Hull& other) { Add(other.hull_, other.hull_); }
  double length() const;

 private:
  Interval hull_{kMaxPicos, -kMaxPicos};
};

// One result for each of the trace's planes; only those of TPUs and their SparseCores are filled.
// The ops of all TensorCores are summed in the first one's.
absl::Status MeasureTpus(const HostView& host, std::vector<PlaneOps>& planes);

absl::StatusOr<PlaneOps> MeasureGpu(const HostView& host, size_t plane, const EagerCalls& eager,
                                    OpDescriber& describer);

// XLA's ops, on a host that has no accelerator at work.
void AddCpuOps(const HostView& host, size_t plane, OpDescriber& describer, PlaneOps& out);

// The ops that TensorFlow and input pipelines run on the host's threads.
absl::Status AddFrameworkOps(const HostView& host, size_t plane, const EagerCalls& eager,
                             PlaneOps& out);

}  // namespace fleetprof
