#include "timeline/lanes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <queue>
#include <utility>

#include "base/parallel.h"
#include "base/spill.h"

namespace fleetprof {
namespace {

// Lanes below this are searched one by one, and their numbers fit a byte. Few tracks have others.
constexpr uint32_t kNearLanes = UINT8_MAX;

// An instant holds its lane for a picosecond, or a second one there could not be picked.
Picos HeldUntil(const Track& track, size_t event) {
  return track.start[event] + std::max<Picos>(track.duration[event], 1);
}

// Gives each event, in order, the first free lane under the event that contains it.
class LaneChooser {
 public:
  LaneChooser() { near_busy_until_.fill(INT64_MIN); }

  uint32_t Choose(Picos start, Picos end) {
    LeaveParents(end);
    uint32_t lane = parents_.empty() ? 0 : parents_.back().second + 1;
    while (lane < kNearLanes && near_busy_until_[lane] > start) ++lane;
    return Take(lane < kNearLanes ? lane : FirstFreeFar(lane, start), end);
  }

  // For an event whose lane is known.
  uint32_t Put(uint32_t lane, Picos end) {
    LeaveParents(end);
    return Take(lane, end);
  }

 private:
  using EndAndLane = std::pair<Picos, uint32_t>;

  void LeaveParents(Picos end) {
    while (!parents_.empty() && parents_.back().first < end) parents_.pop_back();
  }

  uint32_t Take(uint32_t lane, Picos end) {
    parents_.emplace_back(end, lane);
    if (lane < kNearLanes) {
      near_busy_until_[lane] = end;
    } else {
      Flip(lane);
      far_busy_until_.emplace(end, lane);
    }
    return lane;
  }

  void Flip(uint32_t lane) {
    if (lane / 64 >= far_busy_.size()) far_busy_.resize(lane / 64 + 1);
    far_busy_[lane / 64] ^= uint64_t{1} << lane % 64;
  }

  uint32_t FirstFreeFar(uint32_t lane, Picos start) {
    for (; !far_busy_until_.empty() && far_busy_until_.top().first <= start;
         far_busy_until_.pop()) {
      Flip(far_busy_until_.top().second);
    }
    while (lane / 64 < far_busy_.size()) {
      const int busy = std::countr_one(far_busy_[lane / 64] >> lane % 64);
      if (busy == 0) break;
      lane += busy;
    }
    return lane;
  }

  std::vector<EndAndLane> parents_;
  std::array<Picos, kNearLanes> near_busy_until_;
  std::priority_queue<EndAndLane, std::vector<EndAndLane>, std::greater<>> far_busy_until_;
  std::vector<uint64_t> far_busy_;  // A bit for each lane.
};

// All that its lanes depend on is the lanes of the earlier events that are open at its start. Those
// are guessed as if there were no others, which is right wherever events nest.
struct Piece {
  uint32_t first = 0;
  uint32_t last = 0;
  Picos next_start = 0;
  std::vector<uint32_t> open;

  std::vector<uint32_t> lanes_of_open;
  std::vector<uint32_t> lanes_left_open;  // Beside the next piece's `open`.
  SpillVector<uint32_t> far_lanes;        // Of the events that have one, in order.
  std::vector<uint32_t> counts;           // By lane.
};

// Guesses the lanes of the open events unless the piece has them.
void ChooseLanes(const Track& track, Piece& piece, Column<uint8_t>& near_lanes) {
  LaneChooser chooser;
  const bool guesses = piece.lanes_of_open.empty();
  std::vector<uint32_t> left_open;
  SpillVector<uint32_t> far_lanes;
  std::vector<uint32_t> counts;
  for (size_t i = 0; i < piece.open.size(); ++i) {
    const Picos end = HeldUntil(track, piece.open[i]);
    const uint32_t lane =
        guesses ? piece.lanes_of_open.emplace_back(chooser.Choose(track.start[piece.open[i]], end))
                : chooser.Put(piece.lanes_of_open[i], end);
    if (end > piece.next_start) left_open.push_back(lane);
  }
  for (uint32_t event = piece.first; event < piece.last; ++event) {
    const Picos end = HeldUntil(track, event);
    const uint32_t lane = chooser.Choose(track.start[event], end);
    near_lanes[event] = std::min(lane, kNearLanes);
    if (lane >= kNearLanes) far_lanes.push_back(lane);
    if (lane >= counts.size()) counts.resize(lane + 1);
    ++counts[lane];
    if (end > piece.next_start) left_open.push_back(lane);
  }
  piece.lanes_left_open = std::move(left_open);
  piece.far_lanes = std::move(far_lanes);
  piece.counts = std::move(counts);
}

std::vector<Piece> Cut(const Track& track, size_t count) {
  std::vector<Piece> pieces(count);
  for (size_t p = 0; p < count; ++p) {
    pieces[p].first = track.size() * p / count;
    pieces[p].last = track.size() * (p + 1) / count;
    pieces[p].next_start = p + 1 < count ? track.start[pieces[p].last] : INT64_MAX;
  }
  ParallelFor(count - 1, [&](size_t p) {
    for (uint32_t event = pieces[p].first; event < pieces[p].last; ++event) {
      if (HeldUntil(track, event) > pieces[p].next_start) pieces[p + 1].open.push_back(event);
    }
  });
  for (size_t p = 1; p + 1 < count; ++p) {
    std::vector<uint32_t> open = pieces[p].open;
    std::erase_if(open, [&](uint32_t e) { return HeldUntil(track, e) <= pieces[p].next_start; });
    pieces[p + 1].open.insert(pieces[p + 1].open.begin(), open.begin(), open.end());
  }
  return pieces;
}

}  // namespace

Lanes SpreadOverLanes(const Track& track, size_t piece_count) {
  if (track.size() == 0) return {};
  std::vector<Piece> pieces = Cut(track, std::clamp<size_t>(piece_count, 1, track.size()));
  Column<uint8_t> near_lanes(track.size());
  ParallelFor(pieces.size(), [&](size_t p) { ChooseLanes(track, pieces[p], near_lanes); });
  size_t lane_count = 0;
  for (size_t p = 0; p < pieces.size(); ++p) {
    if (p > 0 && pieces[p].lanes_of_open != pieces[p - 1].lanes_left_open) {
      pieces[p].lanes_of_open = pieces[p - 1].lanes_left_open;
      ChooseLanes(track, pieces[p], near_lanes);
    }
    lane_count = std::max(lane_count, pieces[p].counts.size());
  }

  // Each count becomes the place where that piece's events of that lane begin.
  Lanes lanes{Column<uint32_t>(track.size()), std::vector<uint32_t>(lane_count)};
  uint32_t place = 0;
  for (size_t lane = 0; lane < lane_count; ++lane) {
    for (Piece& piece : pieces) {
      if (lane >= piece.counts.size()) continue;
      lanes.sizes[lane] += piece.counts[lane];
      place += std::exchange(piece.counts[lane], place);
    }
  }
  ParallelFor(pieces.size(), [&](size_t p) {
    std::vector<uint32_t> places = pieces[p].counts;
    auto far_lane = pieces[p].far_lanes.begin();
    for (uint32_t event = pieces[p].first, last = pieces[p].last; event < last; ++event) {
      const uint32_t lane = near_lanes[event] < kNearLanes ? near_lanes[event] : *far_lane++;
      lanes.events[places[lane]++] = event;
    }
  });
  return lanes;
}

}  // namespace fleetprof
