#include "model/stretches.h"

#include <algorithm>

#include "base/parallel.h"

namespace fleetprof {

std::vector<TrackStretch> StretchesOf(const Track& track, size_t length,
                                      const std::function<bool(size_t event)>& may_begin) {
  const size_t blocks = track.size() / length;
  if (blocks < 2) return {{0, track.size()}};
  std::vector<Picos> busy_until(blocks - 1);
  ParallelFor(busy_until.size(), [&](size_t block) {
    Picos latest = -kMaxPicos;
    for (size_t i = block * length; i < (block + 1) * length; ++i)
      latest = std::max(latest, track.end(i));
    busy_until[block] = latest;
  });

  std::vector<TrackStretch> stretches = {{0, track.size()}};
  Picos latest = -kMaxPicos;
  for (size_t block = 1; block < blocks; ++block) {
    latest = std::max(latest, busy_until[block - 1]);
    const Picos* const end = track.start.begin() + (block + 1) * length;
    // A block within one long event needs no look.
    for (size_t i = block * length; i < (block + 1) * length && end[-1] > latest; ++i) {
      if (track.start[i] > latest && (!may_begin || may_begin(i))) {
        stretches.back().end = i;
        stretches.push_back({i, track.size()});
        break;
      }
      latest = std::max(latest, track.end(i));
    }
  }
  return stretches;
}

}  // namespace fleetprof
