#include "trace/zoom_index.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <queue>

namespace fleetprof {
namespace {

constexpr size_t kBlockEvents = 16;
constexpr size_t kFanOut = 4;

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

Picos ToPicos(double whole) {
  constexpr double kLimit = 3.0 * kMaxPicos;
  return static_cast<Picos>(std::clamp(whole, -kLimit, kLimit));
}

}  // namespace

// Goes down a lane's blocks until they fit a pixel.
class ZoomIndex::Drawing {
 public:
  Drawing(const ZoomIndex& index, const Lane& lane, double begin, double end, uint32_t width)
      : index_(index),
        lane_(lane),
        floor_(ToPicos(std::floor(begin))),
        first_start_(ToPicos(std::ceil(begin))),
        limit_(ToPicos(std::ceil(end))),
        pixel_length_(ToPicos((end - begin) / width)),
        begin_(begin),
        pixels_per_pico_(width / (end - begin)),
        width_(width) {}

  std::vector<Slice> Make() && {
    if (lane_.levels.empty()) {
      AddEvents(0);
    } else {
      AddBlocks(lane_.levels.size() - 1, 0);
    }
    return std::move(slices_);
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): there are at most 14 levels.
  void AddBlocks(size_t level, size_t first) {
    const std::vector<Block>& blocks = lane_.levels[level];
    const size_t events = kBlockEvents << 2 * level;
    static_assert(kFanOut == 4);
    for (size_t i = first; i < std::min(first + kFanOut, blocks.size()); ++i) {
      const Block& block = blocks[i];
      if (block.begin >= limit_) return;
      if (block.end < floor_) continue;
      if (block.end - block.begin < pixel_length_ && block.begin >= first_start_ &&
          block.end < limit_) {
        AddToPixel(block, i * events, std::min(events, lane_.events.size() - i * events));
      } else if (level == 0) {
        AddEvents(i * kBlockEvents);
      } else {
        AddBlocks(level - 1, i * kFanOut);
      }
    }
  }

  void AddEvents(size_t first) {
    for (size_t i = first; i < std::min(first + kBlockEvents, lane_.events.size()); ++i) {
      const Block event = index_.BlockOf(lane_.events[i]);
      if (event.begin >= limit_) return;
      if (event.begin < first_start_ && event.end <= floor_) continue;
      if (event.duration >= pixel_length_) {
        const uint32_t start = PixelOf(event.begin);
        if (const uint32_t until = PixelOf(event.end); until > start + 1) {
          const uint32_t x = std::max(start, free_pixel_);
          slices_.push_back(
              {x, until - x, static_cast<uint32_t>(i), 1, event.type, event.duration});
          free_pixel_ = until;
          continue;
        }
      }
      AddToPixel(event, i, 1);
    }
  }

  void AddToPixel(const Block& block, uint32_t first, uint32_t count) {
    const uint32_t x = std::min(PixelOf(block.begin), width_ - 1);
    if (x >= free_pixel_) {
      slices_.push_back({x, 1, first, count, block.type, block.duration});
      free_pixel_ = x + 1;
      return;
    }
    Slice& last = slices_.back();
    last.count += count;
    if (block.duration > last.duration) {
      last.duration = block.duration;
      last.type = block.type;
    }
  }

  uint32_t PixelOf(Picos time) const {
    const double pixel = (static_cast<double>(time) - begin_) * pixels_per_pico_;
    return static_cast<uint32_t>(std::clamp<double>(pixel, 0, width_));
  }

  const ZoomIndex& index_;
  const Lane& lane_;
  const Picos floor_;
  const Picos first_start_;
  const Picos limit_;
  const Picos pixel_length_;
  const double begin_;
  const double pixels_per_pico_;
  const uint32_t width_;
  uint32_t free_pixel_ = 0;
  std::vector<Slice> slices_;
};

void ZoomIndex::Block::Append(const Block& later) {
  end = later.end;
  if (later.duration <= duration) return;
  duration = later.duration;
  event = later.event;
  type = later.type;
}

ZoomIndex::ZoomIndex(const Track& track) : track_(&track) {
  LaneChooser chooser;
  for (uint32_t event = 0; event < track.size(); ++event) {
    // An instant holds its lane for a picosecond, or a second one there could not be picked.
    const Picos end = track.start[event] + std::max<Picos>(track.duration[event], 1);
    const uint32_t lane = chooser.Choose(track.start[event], end);
    if (lane == lanes_.size()) lanes_.emplace_back();
    lanes_[lane].events.push_back(event);
  }
  for (Lane& lane : lanes_) SumUp(lane);
}

ZoomIndex::Block ZoomIndex::BlockOf(uint32_t event) const {
  return {track_->start[event], track_->end(event), track_->duration[event], event,
          track_->type[event]};
}

void ZoomIndex::SumUp(Lane& lane) const {
  const auto level_over = [](size_t count, size_t group, const auto& block_at) {
    std::vector<Block> level;
    level.reserve(count / group + 1);
    for (size_t first = 0; first < count; first += group) {
      Block block = block_at(first);
      for (size_t i = first + 1; i < std::min(first + group, count); ++i) block.Append(block_at(i));
      level.push_back(block);
    }
    return level;
  };
  lane.events.shrink_to_fit();
  if (lane.events.size() <= kBlockEvents) return;
  lane.levels.push_back(level_over(lane.events.size(), kBlockEvents,
                                   [&](size_t i) { return BlockOf(lane.events[i]); }));
  while (lane.levels.back().size() > kFanOut) {
    const std::vector<Block>& below = lane.levels.back();
    lane.levels.push_back(level_over(below.size(), kFanOut, [&](size_t i) { return below[i]; }));
  }
}

ZoomIndex::Place ZoomIndex::PlaceOf(uint32_t event) const {
  for (uint32_t lane = 0;; ++lane) {
    const std::vector<uint32_t>& events = lanes_[lane].events;
    const auto found = std::ranges::lower_bound(events, event);
    if (found != events.end() && *found == event) {
      return {lane, static_cast<uint32_t>(found - events.begin())};
    }
  }
}

size_t ZoomIndex::FirstStartingFrom(size_t lane, double time) const {
  const std::vector<uint32_t>& events = lanes_[lane].events;
  const auto start_of = [&](uint32_t event) { return track_->start[event]; };
  return std::ranges::lower_bound(events, ToPicos(std::ceil(time)), {}, start_of) - events.begin();
}

size_t ZoomIndex::FirstReaching(size_t lane, double time) const {
  const size_t first = FirstStartingFrom(lane, time);
  const bool enters =
      first > 0 && track_->end(lanes_[lane].events[first - 1]) > ToPicos(std::floor(time));
  return enters ? first - 1 : first;
}

std::vector<Slice> ZoomIndex::Draw(size_t lane, double begin, double end, uint32_t width) const {
  // Late in a long trace, the two ends of a short range can round to one number.
  const double least_end = begin + std::max(1e-3, std::abs(begin) * 1e-15);
  return Drawing(*this, lanes_[lane], begin, std::max(end, least_end), width).Make();
}

std::optional<uint32_t> ZoomIndex::Pick(size_t lane, double begin, double end) const {
  const size_t first = FirstStartingFrom(lane, begin);
  size_t last = FirstStartingFrom(lane, std::nextafter(end, HUGE_VAL));
  // An event that fills the next pixel too is drawn from there, so that those before it show.
  if (last > first + 1 &&
      static_cast<double>(track_->end(lanes_[lane].events[last - 1])) >= end + (end - begin)) {
    --last;
  }
  if (first < last) return LongestOf(lanes_[lane], first, last);
  const size_t entering = FirstReaching(lane, begin);
  return entering < first ? std::optional(lanes_[lane].events[entering]) : std::nullopt;
}

// From left to right, in the largest blocks that fit.
uint32_t ZoomIndex::LongestOf(const Lane& lane, size_t first, size_t last) const {
  Block longest = BlockOf(lane.events[first]);
  while (first < last) {
    Block next = BlockOf(lane.events[first]);
    size_t taken = 1;
    size_t size = kBlockEvents;
    for (const std::vector<Block>& level : lane.levels) {
      if (first % size != 0 || first + size > last) break;
      next = level[first / size];
      taken = size;
      size *= kFanOut;
    }
    longest.Append(next);
    first += taken;
  }
  return longest.event;
}

}  // namespace fleetprof
