#include "model/host_slice.h"

namespace fleetprof {

HostSlice::HostSlice(const HostModel& whole, const HostSteps& its_steps,
                     std::optional<StepRange> range, ProgramLibrary& library)
    : model(whole),
      trace(whole.trace),
      all_steps(its_steps),
      steps(range),
      programs(&library),
      windows_(trace.planes.size(), {{{kAllTime}}, {{kAllTime}}}) {
  for (size_t p = 0; range && p < windows_.size(); ++p) {
    if (trace.planes[p].tracks.empty()) continue;
    windows_[p] = {all_steps.On(p).WindowsOf(*range), all_steps.OfWork(p).WindowsOf(*range)};
  }
}

}  // namespace fleetprof
