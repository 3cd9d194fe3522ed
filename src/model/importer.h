// The seam between a tool's files and everything that reads the model.
#pragma once

#include <functional>

#include "model/allocators.h"
#include "model/collectives.h"
#include "model/counters.h"
#include "model/host_slice.h"
#include "model/links.h"
#include "model/op_facts.h"
#include "model/serving.h"
#include "model/span_meaning.h"

namespace fleetprof {

// One execution of a compiled function.
struct ProgramRun {
  std::string_view program;  // It belongs to the trace. Empty for ops outside any program.
  std::optional<uint64_t> program_id;
  size_t plane;
  Interval span;
  bool is_whole = true;  // Else the capture began or ended during it.
  // The call of the host that asked for it, and a time inside the step's marker that did.
  std::optional<EventRef> launch;
  std::optional<Picos> marked_at;
};

// With fewer runs, a function is not taken for a loop.
inline constexpr size_t kFewestRuns = 3;

struct ProgramRuns {
  SpillVector<ProgramRun> list;  // By plane, and then in order of their starts.
  // Nothing shows how far the host is ahead of its devices, so a run may be tied to a later call of
  // its function than its own.
  bool may_be_shifted = false;
};

// A receive that runs on no thread, so that no event spans it.
struct Receive {
  std::string name;
  Activity activity;
  Interval span;
};

// A function that runs in a newly compiled form.
struct Recompilation {
  std::string program;  // Empty if it has no name.
  Interval between;     // From the first run of the form before it to its own.
  std::string change;   // "its argument x goes from f32[8,64] to f32[8,48]"
};

// A reading of a count that a process keeps for its whole life, and that each step raises.
struct ProgressMark {
  Picos time;
  int64_t count;
};

// Where a process's main thread stays for a whole capture.
struct BlockedCall {
  std::string function;   // The innermost of the user's.
  std::string innermost;  // Of all.
  bool may_wait_for_peers = false;
};

struct OpDescriptions {
  std::vector<OpFacts> facts;      // Beside the model's ops.
  std::vector<std::string> notes;  // Why some are incomplete.
};

// What a profile states about its devices and ops, beyond the times of their events.
struct RecordedUse {
  // By plane. A device with a `span` has measured that on its own clock.
  std::map<size_t, DeviceUse> devices;
  std::map<std::pair<size_t, OpId>, OpTotals> ops;
};

// The launches of one kernel for one op that have one shape.
struct KernelLaunches {
  struct Shape {
    std::optional<std::string> grid;
    std::optional<std::string> block;
    std::optional<uint64_t> registers;
    std::optional<uint64_t> shared_bytes;
    std::optional<uint64_t> private_bytes;
    std::optional<double> occupancy;

    auto operator<=>(const Shape&) const = default;
  };

  struct Times {
    uint64_t count = 0;
    double total = 0;
    Picos shortest = kMaxPicos;
    Picos longest = 0;

    void Add(const Times& other) {
      count += other.count;
      total += other.total;
      shortest = std::min(shortest, other.shortest);
      longest = std::max(longest, other.longest);
    }
  };

  std::string name;
  OpId op;
  Shape shape;
  std::optional<bool> uses_tensor_cores;
  Times times;
};

// Answers the questions about a host that are too costly to answer for every load. Most of them
// read the file again. `facts` are those of DescribeOps. Thread-safe.
class Importer {
 public:
  virtual ~Importer() = default;

  // A GPU's runs are looked for only if no step is marked, since its kernels name their launches.
  // If the links to launches cannot be read, `unlinked` says why.
  virtual ProgramRuns FindRuns(const HostModel& model, absl::Status& unlinked) const = 0;
  virtual absl::StatusOr<Links> FindLinks(const HostModel& model) const = 0;
  // In order of their starts.
  virtual absl::StatusOr<std::vector<Receive>> FindReceives(const HostModel& model) const = 0;
  // `details` becomes an error if sizes and groups could not be read; the times are still right.
  virtual Collectives FindCollectives(const HostModel& model, absl::Status& details) const = 0;

  // The mesh axes that some of them run along, such as "data" or "data, model".
  virtual absl::StatusOr<std::map<CollectiveId, std::string>> FindMeshAxes(
      const HostModel& model, const Collectives& collectives) const = 0;
  // Those whose inputs are seen to differ from an earlier compilation's.
  virtual std::vector<Recompilation> FindRecompilations(const HostModel& model,
                                                        ProgramLibrary& library) const = 0;

  // In order of time. It tells how many steps lie between two captures that number none.
  virtual SpillVector<ProgressMark> ReadProgress(const HostModel&) const { return {}; }
  virtual std::optional<BlockedCall> FindBlockedCall(const HostModel&) const { return {}; }

  // For a type of a host's plane. It reads nothing.
  virtual SpanMeaning DescribeSpan(const HostModel& model, size_t plane, uint32_t type) const = 0;
  // In order of their starts; none unless the job serves.
  virtual std::vector<Interval> FindRequestSpans(const HostModel& model) const = 0;
  virtual absl::StatusOr<Serving> ReadServing(const HostSlice& host) const = 0;

  virtual DeviceModel DescribeDevice(const HostModel& model, size_t plane) const = 0;
  virtual absl::StatusOr<OpDescriptions> DescribeOps(const HostModel& model,
                                                     ProgramLibrary& library) const = 0;
  // Whether ReadRecordedUse would add work to that of the facts. It reads a few events at most.
  virtual bool RecordsWork(const HostModel& model, std::span<const OpFacts> facts) const = 0;
  virtual absl::StatusOr<RecordedUse> ReadRecordedUse(const HostSlice& host,
                                                      std::span<const OpFacts> facts) const = 0;
  virtual absl::StatusOr<std::vector<KernelLaunches>> ReadKernels(
      const HostSlice& host, std::span<const OpFacts> facts) const = 0;
  // Visits the track's copies whose size is known.
  virtual absl::Status VisitCopySizes(
      const HostModel& model, size_t plane, size_t track,
      const std::function<void(size_t event, uint64_t bytes)>& visit) const = 0;

  virtual absl::StatusOr<MemoryOutline> OutlineMemory(const HostModel& model) const = 0;
  // In order of name.
  virtual absl::StatusOr<std::vector<Allocator>> ReadAllocators(const HostModel& model) const = 0;
  // In order of plane, track and name.
  virtual absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const HostModel& model) const = 0;
};

}  // namespace fleetprof
