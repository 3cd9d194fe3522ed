// One host's events, as columns. A trace is immutable once read, so any thread may use it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/spill.h"
#include "model/column.h"
#include "model/details.h"

namespace fleetprof {

// Picoseconds since the trace's origin, or a length of time.
using Picos = int64_t;

// Starts and durations are at most this large (26 days), so that sums of a few cannot overflow.
inline constexpr Picos kMaxPicos = Picos{1} << 61;

// What many events have in common: a name, and the arguments that say which op they are.
// The text belongs to the plane, and is valid UTF-8.
struct EventType {
  std::string_view name;
  std::string_view long_name;  // Equal to `name` unless the file gives two.
  std::string_view op;         // The op of a compiled program that it runs, or is a kernel of.
  std::string_view program;
  std::string_view category;
  // Outside a program: the framework's op that it works for, or the function that it launches
  // or is a Python frame of.
  std::string_view scope;

  std::optional<uint64_t> program_id;
  uint64_t stored_id = 0;  // Of its entry in the file, which several types may share.
  int32_t device_ordinal = 0;
  bool marks_step = false;
  bool marks_request = false;
  bool has_correlation_id = false;  // A GPU activity, or its launch on the host.
  bool is_replayed = false;  // A kernel of a recorded graph, which runs its op all by itself.
  bool is_input_stage = false;
  bool is_eager_call = false;  // The framework runs one op, its `scope`, outside any function.
};

struct StepMarker {
  Picos start;
  Picos duration;
  uint32_t type;
  std::optional<int64_t> number;
  std::string_view kind;     // Such as "decode". Empty if the type's name gives it.
  bool is_inferred = false;  // It is no event, but a stretch between two that repeat.
};

// Occurrences that the file holds only as a total. They have no place in time.
struct AggregatedEvent {
  uint32_t type;
  uint64_t occurrences;
  Picos duration;
  Picos self = duration;
};

// An op that hands its work to a pool of threads returns at once, and is done this much later.
struct Overrun {
  uint32_t event;
  Picos length;
};

// Consecutive ops of one track that name the same run of a program, on one device.
struct RunPart {
  uint64_t run_id;
  uint32_t type;  // Of the first.
  uint32_t events;
  Picos begin;
  Picos end;
};

enum class TrackRole : uint8_t {
  kOther,
  // On the host.
  kThread,
  kStepThread,   // It marks the steps; with no marks, it launches programs.
  kInputThread,  // It belongs to an input pipeline.
  // On a device.
  kOps,           // Its ops themselves: a TPU's line of them, or a GPU's stream.
  kOffloadedOps,  // Those of a core that works for another, within that one's time.
  // Rows that only repeat or enclose a device's ops. A file may store them; else they are derived.
  kSteps,
  kPrograms,
  kOpSpans,
  kFrameworkOps,
  kScopes,
  kSource,
};

// A thread, a stream, or a line of a device. Events are sorted by start, longest first, so a
// parent precedes its children. They may also overlap.
struct Track {
  int64_t id = 0;
  std::string name;
  TrackRole role = TrackRole::kOther;
  bool is_runtimes = false;  // A thread of a runtime's own, on which no code of the user's runs.
  Column<Picos> start;
  Column<Picos> duration;
  Column<uint32_t> type;  // An index into the plane's types.
  // Joins a GPU's activity to its launch, for types that have one. Empty if the plane has none.
  Column<uint32_t> correlation_id;
  // A TPU times its ops on its own clock. Their spans are put on the host's, which now and then
  // stretches one by tens of milliseconds. Empty where the durations are the events' own.
  Column<Picos> own_duration;
  // On that clock, if the events may state their starts on it: the first start and the last end.
  std::optional<std::pair<Picos, Picos>> own_extent;
  // Shared by the kernels of one execution, or 0. Only a reader fills it, for its importer.
  Column<uint32_t> range_id;
  // Whether a kernel belongs to the same execution as an earlier one. Empty if none does.
  std::vector<bool> continues;
  // Each event's position among those stored for this track. Empty if that is its index.
  Column<uint32_t> stored_index;

  std::vector<StepMarker> step_markers;  // A copy of the events that mark steps, in file order.
  std::vector<AggregatedEvent> aggregated;
  std::vector<uint32_t> types_used;  // Each once, in order of its first event; then the aggregated.
  SpillVector<Overrun> overruns;     // By event.
  SpillVector<RunPart> run_parts;

  size_t size() const { return start.size(); }
  Picos end(size_t event) const { return start[event] + duration[event]; }
  const Column<Picos>& OwnDurations() const {
    return own_duration.empty() ? duration : own_duration;
  }
  Picos OwnDuration(size_t event) const { return OwnDurations()[event]; }
  // The overruns of that event and of those after it.
  std::span<const Overrun> OverrunsFrom(size_t event) const;
  template <typename HasType>
  bool HasEvent(const HasType& has_type) const {
    return std::ranges::any_of(types_used, has_type);
  }
  // Whoever changes the types of its events calls this. `types` is the plane's number of them.
  void ListTypesUsed(size_t types);
  bool Continues(size_t event) const { return !continues.empty() && continues[event]; }
  uint32_t StoredIndex(size_t event) const {
    return stored_index.empty() ? static_cast<uint32_t>(event) : stored_index[event];
  }
};

// The host's threads, one device, or a set of facts with no events.
struct Plane {
  enum class Kind { kHost, kTpu, kGpu, kOther };

  std::string name;
  Kind kind = Kind::kOther;
  std::vector<Argument> arguments;
  std::vector<Track> tracks;
  // In no set order: it may differ between two reads of one file.
  std::vector<EventType> types;
  // Owns the text of the types.
  std::unique_ptr<std::deque<std::string>> text = std::make_unique<std::deque<std::string>>();

  bool IsAccelerator() const { return kind == Kind::kTpu || kind == Kind::kGpu; }
  const Track* FindTrack(TrackRole role) const;
  // Copies text that is valid UTF-8, for a type to point at.
  std::string_view Keep(std::string_view valid_text);
  // With no value if the plane lacks it.
  ArgumentView FindArgument(std::string_view argument) const;
};

// "TPU:0" for the plane "/device:TPU:0".
std::string_view DeviceName(std::string_view plane_name);
inline std::string_view DeviceName(const Plane& plane) { return DeviceName(plane.name); }

struct Trace {
  // The wall-clock time of picosecond 0, if the file tells.
  std::optional<int64_t> origin_unix_ns;
  // Else its time on a clock whose zero is not recorded, but is most likely that of the job's other
  // hosts.
  std::optional<int64_t> undated_origin_ns;
  // From the first event's start to the last one's end; both 0 with no events.
  Picos begin = 0;
  Picos end = 0;

  std::vector<Plane> planes;
  std::string machine;  // Its own name for itself, if the file tells.
  // The process's place in its job, and the job's number of processes, if the file tells.
  std::optional<int64_t> rank;
  std::optional<int64_t> world_size;
  // What the profiler recorded about itself, and what was odd in the file. Errors come first.
  std::vector<std::string> warnings;
  std::shared_ptr<const Details> details;
  uint64_t source_bytes = 0;  // Of its file, unpacked.

  // Visits each event of the track, by its index in the columns, with its own arguments. It reads
  // the track from the file again and goes in the file's order, unless the plane has none of the
  // names: then it reads nothing and goes in the order of the columns.
  absl::Status VisitEvents(size_t plane, size_t track, std::span<const std::string_view> names,
                           const Details::Visitor& visit,
                           Details::Visits visits = Details::Visits::kInOrder) const;
  // As VisitEvents, for the track's `aggregated` list.
  absl::Status VisitAggregated(size_t plane, size_t track, std::span<const std::string_view> names,
                               const Details::Visitor& visit) const;
  // Visits each of the plane's types, with the arguments that its events share.
  absl::Status VisitTypes(size_t plane, std::span<const std::string_view> names,
                          const Details::Visitor& visit) const;

  // As stored in the file, aggregated ones included.
  uint64_t EventCount() const;
  size_t MemoryBytes() const;
};

}  // namespace fleetprof
