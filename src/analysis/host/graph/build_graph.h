// Joins a host's devices and its thread into one graph.
#pragma once

#include "analysis/host/graph/host_graph.h"
#include "model/collectives.h"
#include "model/importer.h"
#include "model/steps.h"
#include "model/unspanned_work.h"

namespace fleetprof {

HostGraph BuildHostGraph(const HostModel& model, const ProgramRuns& runs, const HostSteps& steps,
                         const Collectives& collectives, std::span<const LabelledSpan> unspanned);

}  // namespace fleetprof
