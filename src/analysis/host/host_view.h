// One host while its trace is in memory, and what is asked about it.
#pragma once

#include "analysis/host/host_summary.h"
#include "model/importer.h"

namespace fleetprof {

// What a table about one program or op is to show. Such a table chooses where these are empty.
struct Focus {
  std::string program;
  std::string op;
  std::optional<int> depth;
};

// The arguments must outlive it.
struct HostView : HostSlice {
  HostView(const HostModel& whole, const HostSummary& its_summary, const Focus& its_focus,
           std::optional<StepRange> range, ProgramLibrary& library)
      : HostSlice(whole, its_summary.steps, range, library),
        summary(its_summary),
        focus(its_focus) {}

  const Importer& importer() const { return *model.importer; }

  const HostSummary& summary;
  const Focus& focus;
};

}  // namespace fleetprof
