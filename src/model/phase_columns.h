#pragma once

#include "model/serving.h"

namespace fleetprof {

struct PhaseColumn {
  Phase phase;
  const char* name;
  const char* meaning;
};

// In the order in which a request meets them.
inline constexpr PhaseColumn kPhaseColumns[] = {
    {Phase::kPreprocess, "pre_ms", "On the host, before the first op or launch"},
    {Phase::kBatchWait, "batch_wait_ms", "From joining the queue until its batch was put together"},
    {Phase::kRuntime, "launch_ms", "In the runtime, launching work on a device"},
    {Phase::kToDevice, "h2d_ms", "Copying from the host to a device"},
    {Phase::kCompute, "compute_ms", "While a device worked on it; with no accelerator, an op"},
    {Phase::kToHost, "d2h_ms", "Copying from a device to the host"},
    {Phase::kPostprocess, "post_ms", "On the host, after the last op"},
    {Phase::kOther, "other_ms", "The rest, such as waiting for a busy device"}};

}  // namespace fleetprof
