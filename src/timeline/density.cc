#include "timeline/density.h"

#include <algorithm>
#include <numeric>

namespace fleetprof {

Density Density::Of(const Trace& trace) {
  Density density{trace.begin, (trace.end - trace.begin) / Picos{kParts} + 1,
                  std::vector<uint64_t>(kParts)};
  for (const Plane& plane : trace.planes) {
    for (const Track& track : plane.tracks) {
      for (const Picos *next = track.start.begin(), *end = track.start.end(); next != end;) {
        const Picos part = (*next - density.begin) / density.part_length;
        const Picos limit = density.begin + (part + 1) * density.part_length;
        // Gallops, because the part's end is close.
        ptrdiff_t stride = 1;
        while (stride < end - next && next[stride] < limit) stride *= 2;
        const Picos* const after =
            std::lower_bound(next + stride / 2, next + std::min(stride, end - next), limit);
        density.counts[part] += after - next;
        next = after;
      }
    }
  }
  return density;
}

void Density::AddTo(std::vector<uint64_t>& bins, double from, double to) const {
  size_t part = 0;
  uint64_t before_part = 0;
  uint64_t given = 0;
  for (size_t bin = 0; bin + 1 < bins.size(); ++bin) {
    const double edge = from + (to - from) * static_cast<double>(bin + 1) / bins.size();
    const double place = std::max(0.0, (edge - static_cast<double>(begin)) / part_length);
    while (part < counts.size() && part + 1 <= place) before_part += counts[part++];
    const double within = part < counts.size() ? (place - part) * counts[part] : 0;
    const uint64_t before_edge = before_part + static_cast<uint64_t>(within);
    bins[bin] += before_edge - given;
    given = before_edge;
  }
  bins.back() += std::reduce(counts.begin(), counts.end()) - given;
}

}  // namespace fleetprof
