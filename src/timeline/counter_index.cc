#include "timeline/counter_index.h"

#include <algorithm>
#include <cmath>

#include "base/spill.h"

namespace fleetprof {
namespace {

using Extremes = CounterIndex::Extremes;

constexpr size_t kCounterFanOut = 8;
constexpr Extremes kNone = {HUGE_VAL, -HUGE_VAL};

void Widen(Extremes& extremes, Extremes other) {
  extremes = {std::min(extremes.least, other.least), std::max(extremes.most, other.most)};
}

}  // namespace

CounterIndex::CounterIndex(SpillVector<Picos> times, SpillVector<double> values)
    : times_(std::move(times)), values_(std::move(values)) {
  for (size_t count = size() / kCounterFanOut; count > 0; count /= kCounterFanOut) {
    SpillVector<Extremes> level(count, kNone);
    for (size_t i = 0; i < count * kCounterFanOut; ++i) {
      Widen(level[i / kCounterFanOut],
            levels_.empty() ? Extremes{values_[i], values_[i]} : levels_.back()[i]);
    }
    levels_.push_back(std::move(level));
  }
}

std::optional<CounterIndex::Stretch> CounterIndex::Between(double begin, double end) const {
  const size_t first = FirstFrom(0, begin);
  return StretchOf(first, FirstFrom(first, end));
}

std::vector<std::optional<CounterIndex::Stretch>> CounterIndex::Draw(double begin, double end,
                                                                     uint32_t width) const {
  std::vector<std::optional<Stretch>> pixels(width);
  size_t first = FirstFrom(0, begin);
  for (uint32_t x = 0; x < width; ++x) {
    const size_t last = FirstFrom(first, begin + (end - begin) * (x + 1) / width);
    pixels[x] = StretchOf(first, last);
    first = last;
  }
  return pixels;
}

// Gallops, because the answer is usually close to `from`.
size_t CounterIndex::FirstFrom(size_t from, double time) const {
  const auto is_before = [&](Picos reading) { return static_cast<double>(reading) < time; };
  size_t stride = 1;
  while (from + stride <= size() && is_before(times_[from + stride - 1])) {
    from += stride;
    stride *= 2;
  }
  const auto limit = times_.begin() + std::min(from + stride, size());
  return std::partition_point(times_.begin() + from, limit, is_before) - times_.begin();
}

std::optional<CounterIndex::Stretch> CounterIndex::StretchOf(size_t first, size_t last) const {
  if (last == 0) return std::nullopt;
  return Stretch{ExtremesOf(first == 0 ? 0 : first - 1, last), values_[last - 1], last - first};
}

Extremes CounterIndex::ExtremesOf(size_t first, size_t last) const {
  Extremes extremes = kNone;
  for (size_t level = 0; first < last; ++level, first /= kCounterFanOut, last /= kCounterFanOut) {
    const auto take = [&](size_t i) {
      Widen(extremes, level == 0 ? Extremes{values_[i], values_[i]} : levels_[level - 1][i]);
    };
    while (first < last && first % kCounterFanOut != 0) take(first++);
    while (first < last && last % kCounterFanOut != 0) take(--last);
  }
  return extremes;
}

}  // namespace fleetprof
