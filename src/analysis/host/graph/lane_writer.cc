#include "analysis/host/graph/lane_writer.h"
#include <array>

namespace fleetprof {

LaneWriter::LaneWriter(uint32_t lane, Picos begin, UseNumbers numbers, Grain grain)
    : lane_(lane), numbers_(numbers), grain_(grain), places_(numbers.size()) {
  Cut(begin);
}

void LaneWriter::Charge(const Piece& piece, Interval part) {
  if (piece.mode != Piece::Mode::kOnQueue) return Work(piece.use, part.length());
  NodeAt(part.begin);
  Work(piece.use, part.length());
  if (part.end < piece.span.end) return;
  // A starved queue's producer never rests. A pool of workers gives several items at a time.
  constexpr Picos kMostStepsBetween = 8;
  const uint32_t item = Cut(part.end);
  const Picos since_last = last_item_ == kNoIndex ? kMaxPicos : part.end - TimeOf(last_item_);
  if (since_last / kMostStepsBetween <= grain_.step && piece.span.length() >= since_last / 8)
    Link(last_item_, item, HostGraph::Edge::Kind::kPace);
  last_item_ = item;
}

void LaneWriter::Discard(const std::function<bool(uint32_t use)>& is_wait) {
  for (HostGraph::Slice& slice : open_) {
    if (is_wait(slice.use)) slice.length = 0;
  }
}

uint32_t LaneWriter::Cut(Picos time) {
  std::array<Picos, UseNumbers::kKindsOfOps> small{};
  for (const HostGraph::Slice& slice : open_) {
    places_[slice.use] = 0;
    if (numbers_.IsOp(slice.use) && slice.length < grain_.step / 100) {
      small[static_cast<size_t>(numbers_.KindOf(slice.use))] += slice.length;
    } else if (slice.length > 0) {
      part_.slices.push_back(slice);
    }
  }
  for (size_t kind = 0; kind < small.size(); ++kind) {
    if (small[kind] > 0)
      part_.slices.push_back({numbers_.Of(kNoOp, static_cast<WorkKind>(kind)), small[kind]});
  }
  open_.clear();
  const uint32_t node = AddOffLane(last_ == kNoIndex ? time : std::max(time, TimeOf(last_)));
  part_.nodes[node].lane = lane_;
  part_.nodes[node].previous = last_;
  return last_ = node;
}

uint32_t LaneWriter::AddOffLane(Picos time) {
  part_.nodes.push_back({.time = time, .slices_end = static_cast<uint32_t>(part_.slices.size())});
  return part_.nodes.size() - 1;
}

}  // namespace fleetprof
