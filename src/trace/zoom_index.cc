#include "trace/zoom_index.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <queue>

namespace fleetprof {
namespace {

constexpr size_t kFanOut = 8;

// Gives each event, in order, the first free lane under the event that contains it.
class LaneChooser {
 public:
  uint32_t Choose(Picos start, Picos end) {
    for (; !busy_until_.empty() && busy_until_.top().first <= start; busy_until_.pop()) {
      Flip(busy_until_.top().second);
    }
    while (!parents_.empty() && parents_.back().first < end) parents_.pop_back();
    const uint32_t lane = FirstFree(parents_.empty() ? 0 : parents_.back().second + 1);
    Flip(lane);
    busy_until_.emplace(end, lane);
    parents_.emplace_back(end, lane);
    return lane;
  }

 private:
  using EndAndLane = std::pair<Picos, uint32_t>;

  void Flip(uint32_t lane) { busy_[lane / 64] ^= uint64_t{1} << lane % 64; }

  uint32_t FirstFree(uint32_t lane) {
    while (true) {
      if (lane / 64 == busy_.size()) busy_.push_back(0);
      lane += std::countr_one(busy_[lane / 64] >> lane % 64);
      if (lane / 64 < busy_.size() && (busy_[lane / 64] >> lane % 64 & 1) == 0) return lane;
    }
  }

  std::priority_queue<EndAndLane, std::vector<EndAndLane>, std::greater<>> busy_until_;
  std::vector<EndAndLane> parents_;
  std::vector<uint64_t> busy_;  // A bit for each lane.
};

}  // namespace

ZoomIndex::ZoomIndex(const Track& track) : track_(&track) {
  LaneChooser chooser;
  for (uint32_t event = 0; event < track.size(); ++event) {
    // An instant holds its lane for a picosecond, or a second one there could not be picked.
    const Picos end = track.start[event] + std::max<Picos>(track.duration[event], 1);
    const uint32_t lane = chooser.Choose(track.start[event], end);
    if (lane == lanes_.size()) lanes_.emplace_back(1);
    lanes_[lane][0].push_back(event);
  }

  for (Lane& lane : lanes_) {
    lane[0].shrink_to_fit();
    while (lane.back().size() >= kFanOut) {
      const std::vector<uint32_t>& below = lane.back();
      std::vector<uint32_t> level(below.size() / kFanOut);
      for (size_t i = 0; i < level.size(); ++i) {
        level[i] = below[i * kFanOut];
        for (size_t j = 1; j < kFanOut; ++j) level[i] = Longer(level[i], below[i * kFanOut + j]);
      }
      lane.push_back(std::move(level));
    }
  }
}

std::vector<Slice> ZoomIndex::Draw(size_t lane_index, double begin, double end,
                                   uint32_t width) const {
  const Lane& lane = lanes_[lane_index];
  const std::vector<uint32_t>& events = lane[0];
  const double per_pixel = (end - begin) / width;
  const auto pixel_of = [&](Picos time) {
    const double pixel = std::floor((static_cast<double>(time) - begin) / per_pixel);
    return static_cast<uint32_t>(std::clamp<double>(pixel, 0, width));
  };

  std::vector<Slice> slices;
  uint32_t first_free_pixel = 0;
  for (size_t first = FirstReaching(lane, begin); first < events.size();) {
    const uint32_t x = std::max(pixel_of(track_->start[events[first]]), first_free_pixel);
    if (x >= width) break;
    const size_t last = FirstStartingFrom(lane, first + 1, begin + (x + 1) * per_pixel);
    // Only the last event of a pixel can reach beyond it.
    const uint32_t tail = events[last - 1];
    first_free_pixel = std::max(pixel_of(track_->end(tail)), x + 1);
    slices.push_back({.x = x,
                      .width = first_free_pixel - x,
                      .event = first_free_pixel > x + 1 ? tail : LongestOf(lane, first, last),
                      .count = static_cast<uint32_t>(last - first)});
    first = last;
  }
  return slices;
}

std::optional<uint32_t> ZoomIndex::Pick(size_t lane_index, double begin, double end) const {
  const Lane& lane = lanes_[lane_index];
  const size_t first = FirstStartingFrom(lane, 0, begin);
  const size_t last = FirstStartingFrom(lane, first, std::nextafter(end, HUGE_VAL));
  if (first < last) return LongestOf(lane, first, last);
  const size_t entering = FirstReaching(lane, begin);
  return entering < first ? std::optional(lane[0][entering]) : std::nullopt;
}

// Gallops, because the answer is usually close to `from`.
size_t ZoomIndex::FirstStartingFrom(const Lane& lane, size_t from, double time) const {
  const std::vector<uint32_t>& events = lane[0];
  const auto is_before = [&](uint32_t event) {
    return static_cast<double>(track_->start[event]) < time;
  };
  size_t stride = 1;
  while (from + stride <= events.size() && is_before(events[from + stride - 1])) {
    from += stride;
    stride *= 2;
  }
  const auto limit = events.begin() + std::min(from + stride, events.size());
  return std::partition_point(events.begin() + from, limit, is_before) - events.begin();
}

size_t ZoomIndex::FirstReaching(const Lane& lane, double time) const {
  const size_t first = FirstStartingFrom(lane, 0, time);
  const bool enters = first > 0 && static_cast<double>(track_->end(lane[0][first - 1])) > time;
  return enters ? first - 1 : first;
}

uint32_t ZoomIndex::LongestOf(const Lane& lane, size_t first, size_t last) const {
  uint32_t longest = lane[0][first];
  for (size_t level = 0; first < last; ++level, first /= kFanOut, last /= kFanOut) {
    while (first < last && first % kFanOut != 0) longest = Longer(longest, lane[level][first++]);
    while (first < last && last % kFanOut != 0) longest = Longer(longest, lane[level][--last]);
  }
  return longest;
}

// The earlier wins a tie.
uint32_t ZoomIndex::Longer(uint32_t a, uint32_t b) const {
  const Picos difference = track_->duration[a] - track_->duration[b];
  return difference > 0 || (difference == 0 && a < b) ? a : b;
}

}  // namespace fleetprof
