#include "timeline/zoom_index.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/parallel.h"
#include "timeline/lanes.h"

namespace fleetprof {
namespace {

constexpr size_t kBlockEvents = 16;
constexpr size_t kFanOut = 4;
constexpr uint32_t kOutlineWidth = 4096;
// Fewer are not worth another core.
constexpr size_t kEventsPerTask = 1 << 16;

Picos ToPicos(double whole) {
  constexpr double kLimit = 3.0 * kMaxPicos;
  return static_cast<Picos>(std::clamp(whole, -kLimit, kLimit));
}

// Late in a long trace, the two ends of a short range can round to one number.
double DistinctEnd(double begin, double end) {
  return std::max(end, begin + std::max(1e-3, std::abs(begin) * 1e-15));
}

// Turns a lane's events into slices. They come in order.
class Pixels {
 public:
  Pixels(double begin, double end, uint32_t width)
      : length_(ToPicos((end - begin) / width)),
        begin_(begin),
        per_pico_(width / (end - begin)),
        width_(width) {}

  Picos length() const { return length_; }

  // `first` is its position in the lane. A cluster of several events must fit a pixel.
  void Add(const Cluster& cluster, uint32_t first) {
    const uint32_t start = PixelOf(cluster.begin);
    if (cluster.count == 1 && cluster.duration >= length_) {
      if (const uint32_t until = PixelOf(cluster.end); until > start + 1) {
        const uint32_t x = std::max(start, free_pixel_);
        slices_.push_back({x, until - x, first, 1, cluster.type, cluster.duration});
        free_pixel_ = until;
        return;
      }
    }
    if (const uint32_t x = std::min(start, width_ - 1); x >= free_pixel_) {
      slices_.push_back({x, 1, first, cluster.count, cluster.type, cluster.duration});
      free_pixel_ = x + 1;
      return;
    }
    Slice& last = slices_.back();
    last.count += cluster.count;
    if (cluster.duration > last.duration) {
      last.duration = cluster.duration;
      last.type = cluster.type;
    }
  }

  std::vector<Slice> Finish() && { return std::move(slices_); }

 private:
  uint32_t PixelOf(Picos time) const {
    const double pixel = (static_cast<double>(time) - begin_) * per_pico_;
    return static_cast<uint32_t>(std::clamp<double>(pixel, 0, width_));
  }

  const Picos length_;
  const double begin_;
  const double per_pico_;
  const uint32_t width_;
  uint32_t free_pixel_ = 0;
  std::vector<Slice> slices_;
};

}  // namespace

bool OutlineSuffices(Picos first_start, Picos last_end, double begin, double end, uint32_t width) {
  return width <= kOutlineWidth && ToPicos(std::ceil(begin)) <= first_start &&
         last_end < ToPicos(std::ceil(end));
}

std::vector<Slice> DrawOutline(std::span<const Cluster> lane, double begin, double end,
                               uint32_t width) {
  Pixels pixels(begin, DistinctEnd(begin, end), width);
  uint32_t position = 0;
  for (const Cluster& cluster : lane) {
    pixels.Add(cluster, position);
    position += cluster.count;
  }
  return std::move(pixels).Finish();
}

// Goes down a lane's blocks until they fit a pixel.
class ZoomIndex::Drawing {
 public:
  Drawing(const ZoomIndex& index, const Lane& lane, double begin, double end, uint32_t width)
      : index_(index),
        lane_(lane),
        floor_(ToPicos(std::floor(begin))),
        first_start_(ToPicos(std::ceil(begin))),
        limit_(ToPicos(std::ceil(end))),
        pixels_(begin, end, width) {}

  std::vector<Slice> Make() && {
    if (lane_.levels.empty()) {
      AddEvents(0);
    } else {
      AddBlocks(lane_.levels.size() - 1, 0);
    }
    return std::move(pixels_).Finish();
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): there are at most 14 levels.
  void AddBlocks(size_t level, size_t first) {
    const Column<Block>& blocks = lane_.levels[level];
    const size_t events = kBlockEvents << 2 * level;
    static_assert(kFanOut == 4);
    for (size_t i = first; i < std::min(first + kFanOut, blocks.size()); ++i) {
      const Block& block = blocks[i];
      if (block.begin >= limit_) return;
      if (block.end < floor_) continue;
      if (block.end - block.begin < pixels_.length() && block.begin >= first_start_ &&
          block.end < limit_) {
        pixels_.Add(block.AsCluster(std::min(events, lane_.events.size() - i * events)),
                    i * events);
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
      if (event.begin >= first_start_ || event.end > floor_) pixels_.Add(event.AsCluster(1), i);
    }
  }

  const ZoomIndex& index_;
  const Lane& lane_;
  const Picos floor_;
  const Picos first_start_;
  const Picos limit_;
  Pixels pixels_;
};

void ZoomIndex::Block::Append(const Block& later) {
  end = later.end;
  if (later.duration <= duration) return;
  duration = later.duration;
  event = later.event;
  type = later.type;
}

ZoomIndex::ZoomIndex(const Track& track) : track_(&track) {
  if (track.size() == 0) return;
  const size_t tasks = std::min(track.size() / kEventsPerTask + 1, ThreadCount());
  Lanes lanes = SpreadOverLanes(track, tasks);
  events_ = std::move(lanes.events);
  first_start_ = last_end_ = track.start[0];
  const uint32_t* next = events_.begin();
  for (const uint32_t size : lanes.sizes) {
    lanes_.push_back({.events = {next, size}});
    next += size;
    last_end_ = std::max(last_end_, track.end(next[-1]));
  }
  for (Lane& lane : lanes_) SumUp(lane);
}

ZoomIndex::Block ZoomIndex::BlockOf(uint32_t event) const {
  return {track_->start[event], track_->end(event), track_->duration[event], event,
          track_->type[event]};
}

void ZoomIndex::SumUp(Lane& lane) const {
  const auto level_over = [](size_t count, size_t group, const auto& block_at) {
    Column<Block> level((count + group - 1) / group);
    ParallelFor((count + kEventsPerTask - 1) / kEventsPerTask, [&](size_t task) {
      const size_t last = std::min((task + 1) * kEventsPerTask, count);
      for (size_t first = task * kEventsPerTask; first < last; first += group) {
        Block block = block_at(first);
        for (size_t i = first + 1; i < std::min(first + group, last); ++i)
          block.Append(block_at(i));
        level[first / group] = block;
      }
    });
    return level;
  };
  if (lane.events.size() <= kBlockEvents) return;
  lane.levels.push_back(level_over(lane.events.size(), kBlockEvents,
                                   [&](size_t i) { return BlockOf(lane.events[i]); }));
  while (lane.levels.back().size() > kFanOut) {
    const Column<Block>& below = lane.levels.back();
    lane.levels.push_back(level_over(below.size(), kFanOut, [&](size_t i) { return below[i]; }));
  }
}

ZoomIndex::Place ZoomIndex::PlaceOf(uint32_t event) const {
  for (uint32_t lane = 0;; ++lane) {
    const std::span<const uint32_t> events = lanes_[lane].events;
    const auto found = std::ranges::lower_bound(events, event);
    if (found != events.end() && *found == event) {
      return {lane, static_cast<uint32_t>(found - events.begin())};
    }
  }
}

size_t ZoomIndex::FirstStartingFrom(size_t lane, double time) const {
  const std::span<const uint32_t> events = lanes_[lane].events;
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
  return Drawing(*this, lanes_[lane], begin, DistinctEnd(begin, end), width).Make();
}

std::vector<Cluster> ZoomIndex::Outline(size_t lane_index) const {
  const Lane& lane = lanes_[lane_index];
  const Picos longest = (last_end_ - first_start_) / kOutlineWidth;
  std::vector<Cluster> clusters;
  for (size_t next = 0; next < lane.events.size();) {
    const size_t first = next;
    const Block joined =
        Join(lane, next, lane.events.size(), track_->start[lane.events[first]] + longest);
    clusters.push_back(joined.AsCluster(next - first));
  }
  return clusters;
}

std::optional<uint32_t> ZoomIndex::Pick(size_t lane, double begin, double end) const {
  size_t first = FirstStartingFrom(lane, begin);
  size_t last = FirstStartingFrom(lane, std::nextafter(end, HUGE_VAL));
  // An event that fills the next pixel too is drawn from there, so that those before it show.
  if (last > first + 1 &&
      static_cast<double>(track_->end(lanes_[lane].events[last - 1])) >= end + (end - begin)) {
    --last;
  }
  if (first < last) return Join(lanes_[lane], first, last, INT64_MAX).event;
  const size_t entering = FirstReaching(lane, begin);
  return entering < first ? std::optional(lanes_[lane].events[entering]) : std::nullopt;
}

// From left to right, in the largest blocks that fit.
ZoomIndex::Block ZoomIndex::Join(const Lane& lane, size_t& first, size_t last, Picos limit) const {
  Block joined = BlockOf(lane.events[first++]);
  while (first < last) {
    const Block* block = nullptr;
    size_t size = kBlockEvents;
    for (const Column<Block>& level : lane.levels) {
      const int shift = std::countr_zero(size);
      if ((first & (size - 1)) != 0 || first + size > last) break;
      if (level[first >> shift].end >= limit) break;
      block = &level[first >> shift];
      size *= kFanOut;
    }
    const Block next = block != nullptr ? *block : BlockOf(lane.events[first]);
    if (next.end >= limit) break;
    joined.Append(next);
    first += block != nullptr ? size / kFanOut : 1;
  }
  return joined;
}

}  // namespace fleetprof
