// Divides a plane's ops into the runs of programs, or else into steps.
#pragma once

#include <span>
#include <vector>

#include "model/steps.h"
#include "model/tracks.h"
#include "timeline/derived/origins.h"

namespace fleetprof {

// A TPU records its runs. On a GPU, one begins with each execution of the program's first kernel.
class Epochs {
 public:
  struct Epoch {
    uint64_t number;
    // It is a run, or a step of an accelerator, so its gaps are waits within it.
    bool bounded;
  };

  // `tracks` are those of the plane that run ops. The arguments must outlive this.
  Epochs(const Trace& trace, uint32_t plane, std::span<const LabelledTrack> tracks,
         const Steps& steps, const OpOrigins& origins);

  // For each op in order of their starts, with its index among the origins.
  // A kernel that `continues` an execution begins nothing.
  Epoch Next(Picos start, uint32_t origin, bool continues);

 private:
  enum class Part : uint8_t { kOfNoRun, kOfRun, kBeginsRun };

  void FindFirstKernels(std::span<const LabelledTrack> tracks, const OpOrigins& origins);
  Part PartOf(Picos start, uint32_t origin);

  const Plane& plane_;
  const Steps& steps_;
  const Track* recorded_runs_;
  size_t runs_begun_ = 0;
  std::vector<Part> parts_;  // By origin.
  std::optional<size_t> step_;
  uint64_t number_ = 0;
};

}  // namespace fleetprof
