#pragma once

#include <functional>
#include <vector>
#include "analysis/host/graph/thread_timeline.h"

namespace fleetprof {

// Lanes are written side by side, each into a part of its own, and joined afterwards.
struct GraphPart {
  SpillVector<HostGraph::Node> nodes;
  SpillVector<HostGraph::Slice> slices;
  SpillVector<HostGraph::Edge> edges;
};

// Until the parts are joined, a slice's use is a number from here.
class UseNumbers {
 public:
  // The kinds that ops have come first in `WorkKind`.
  static constexpr uint32_t kKindsOfOps = static_cast<uint32_t>(WorkKind::kCopy) + 1;

  UseNumbers(size_t uses, size_t ops) : uses_(uses), ops_(ops) {}

  size_t size() const { return uses_ + (ops_ + 1) * kKindsOfOps; }
  bool IsOp(uint32_t number) const { return number >= uses_; }
  // kNoOp stands for the sum of small ops.
  uint32_t Of(OpId op, WorkKind kind) const {
    return uses_ + static_cast<uint32_t>(kind) * (ops_ + 1) + (op == kNoOp ? ops_ : op);
  }
  OpId OpOf(uint32_t number) const {
    const OpId op = (number - uses_) % (ops_ + 1);
    return op == ops_ ? kNoOp : op;
  }
  WorkKind KindOf(uint32_t number) const {
    return static_cast<WorkKind>((number - uses_) / (ops_ + 1));
  }

 private:
  uint32_t uses_;
  uint32_t ops_;
};

// Sums a lane's work by use, and cuts it into stretches. Times never go back.
class LaneWriter {
 public:
  LaneWriter(uint32_t lane, Picos begin, UseNumbers numbers, Grain grain);

  void Work(uint32_t use, Picos length) {
    if (length <= 0) return;
    if (places_[use] == 0) {
      open_.push_back({use, 0});
      places_[use] = open_.size();
    }
    open_[places_[use] - 1].length += length;
  }
  // Adds a part of one of the host's pieces, which must not wait for a device.
  void Charge(const Piece& piece, Interval part);
  // Forgets the work since the last node whose use `is_wait`.
  void Discard(const std::function<bool(uint32_t use)>& is_wait);

  // Ends a stretch. A node that is to get edges must be new, or it could come before their causes.
  uint32_t Cut(Picos time);
  // The node at that time, which is made only if there is none.
  uint32_t NodeAt(Picos time) {
    return open_.empty() && part_.nodes[last_].time == time ? last_ : Cut(time);
  }
  uint32_t AddOffLane(Picos time);
  void Link(uint32_t from, uint32_t to,
            HostGraph::Edge::Kind kind = HostGraph::Edge::Kind::kOrder) {
    if (from != kNoIndex) part_.edges.push_back({from, to, kind});
  }

  uint32_t last() const { return last_; }
  Picos TimeOf(uint32_t node) const { return part_.nodes[node].time; }
  GraphPart Finish() && { return std::move(part_); }

 private:
  const uint32_t lane_;
  const UseNumbers numbers_;
  const Grain grain_;
  GraphPart part_;
  uint32_t last_ = kNoIndex;
  uint32_t last_item_ = kNoIndex;  // The node at which a queue last gave what was waited for.
  std::vector<HostGraph::Slice> open_;
  std::vector<uint32_t> places_;  // By use: one more than its index in `open_`, or 0.
};

}  // namespace fleetprof
