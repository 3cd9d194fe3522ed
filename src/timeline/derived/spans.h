// Joins consecutive ops of one name into the spans of a row.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <vector>

#include "base/spill.h"
#include "model/activity.h"
#include "model/intervals.h"

namespace fleetprof {

// A row that no file stores. Its track's types are those of `names`.
struct Spans {
  Track track;
  Plane names;
  std::vector<Activity> activities;  // Beside the types.
};

class SpanJoiner {
 public:
  // The number of the name, which is added if it is new. It copies the text. Activities stay apart,
  // lest the collective of a matrix product look like compute.
  uint32_t Name(const EventType& type, Activity activity);

  // Ops come in order of their starts, each with the names that it lies in, the outermost first.
  // A span goes on until an op outside it starts after its end, or `epoch` changes. Unless the op
  // is `bounded` by a step or a run, a gap of over twice the span's length also ends it.
  void Add(Interval op, std::span<const uint32_t> names, uint64_t epoch, bool bounded);

  // In place of Add, for a row with a span for each execution of an op. A kernel that `continues`
  // one on its stream extends that span, whose own time is its kernels' alone.
  void AddKernel(Interval kernel, uint32_t name, uint32_t stream, bool continues);

  Spans Finish() &&;

 private:
  struct Span {
    Interval time;
    uint32_t name;
    Picos own = 0;
  };
  // The latest span of a name.
  struct Latest {
    size_t span = SIZE_MAX;
    uint64_t op = 0;
    uint64_t epoch = 0;
  };

  std::string_view Keep(std::string_view text);

  Spans result_;
  absl::flat_hash_map<std::tuple<std::string_view, uint64_t, Activity>, uint32_t> numbers_;
  std::vector<Latest> latest_;
  SpillDeque<Span> spans_;
  std::map<uint32_t, size_t> latest_on_stream_;
  uint64_t ops_ = 0;
  Picos previous_start_ = 0;
};

}  // namespace fleetprof
