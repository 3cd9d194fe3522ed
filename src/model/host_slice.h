// A host's model, and the steps of it that a question is about.
#pragma once

#include "model/host_model.h"
#include "model/steps.h"

namespace fleetprof {

// The compiled programs of a whole session, each parsed once. Only importers look inside.
class ProgramLibrary;

struct HostSlice {
  // The arguments must outlive it. With no `range`, all of the trace counts.
  HostSlice(const HostModel& whole, const HostSteps& its_steps, std::optional<StepRange> range,
            ProgramLibrary& library);

  const HostModel& model;
  const Trace& trace;
  const HostSteps& all_steps;
  const std::optional<StepRange> steps;
  ProgramLibrary* const programs;

  // An event counts if it starts in here. They are as HostSteps::On and OfWork.
  const Windows& WindowOf(size_t plane) const { return windows_[plane].first; }
  const Windows& WindowOfWork(size_t plane) const { return windows_[plane].second; }
  const Windows& WindowOf(size_t plane, const Label& label) const {
    return label.is_op ? WindowOfWork(plane) : WindowOf(plane);
  }

 private:
  std::vector<std::pair<Windows, Windows>> windows_;
};

}  // namespace fleetprof
