// What a Chrome trace is of, found without building it.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "import/chrome/trace_text.h"

namespace fleetprof {

enum class TraceWriter {
  kNone,  // It is no Chrome trace, or one of a tool that is not known.
  kKineto,
  kXla,  // JAX's or TensorFlow's copy of an XSpace.
  kFleetprof,
};

// What a process of PyTorch's is called as a host: "rank3".
std::string RankName(int64_t rank);

// One process or host of a file that holds several.
struct TracePart {
  int64_t id;        // For ImportHost. In a merged file of PyTorch's, it is the rank.
  std::string name;  // Its RankName, or the host's name in an export.

  bool operator==(const TracePart&) const = default;
};

struct TraceOutline {
  TraceWriter writer = TraceWriter::kNone;
  std::optional<int64_t> rank;
  std::optional<int64_t> world_size;
  std::string machine;

  // Of the events that were looked at, by the file's own clock: Unix time if `is_dated`. Else its
  // zero is not known, or stands after the events, and is most likely the same for a job's ranks.
  std::optional<int64_t> first_ns;
  std::optional<int64_t> last_ns;
  bool is_dated = false;

  // Whether it is a merged file or an export, which only the whole file gives the `parts` of.
  bool has_parts = false;
  std::vector<TracePart> parts;  // In order of their ids.

  // Whether all of the file was read: that was asked for, or it is small.
  bool is_complete = false;
  bool is_cut = false;  // Known only then.
};

enum class OutlineDepth {
  // The header and the first events, from about 32 KiB of text unless a trace's header is longer.
  // Kineto may write `distributedInfo` and the zero of its clock after the events. Its first events
  // need not be its earliest.
  kHead,
  kWhole,
};

// A file that is no trace has no writer. An error means that its bytes could not be read, or
// (DATA_LOSS) that its packing is damaged, or that it is a trace that breaks off in its header.
absl::StatusOr<TraceOutline> ReadTraceOutline(const FileReader& file, OutlineDepth depth);

// With only the rank, the world size and the machine.
TraceOutline OutlineOfHeader(std::string_view header);

// As its first events tell.
TraceWriter WriterOf(const TraceText& text);

// An export calls a process "HOST PLANE". Nothing for any other name.
std::optional<std::pair<std::string_view, std::string_view>> SplitExportedName(
    std::string_view process);

// What `ts` counts from, in Unix time: 0 if it is Unix time itself, as `some_ns` shows.
std::optional<int64_t> ClockZeroOf(std::string_view header, int64_t some_ns);

}  // namespace fleetprof
