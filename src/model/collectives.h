// When each unit of a host was inside each collective.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/intervals.h"
#include "model/labels.h"

namespace fleetprof {

// What every host calls the same collective.
struct CollectiveId {
  std::string program;
  std::string op;                    // Of an asynchronous pair, the half that starts it.
  std::optional<int64_t> group_key;  // TensorFlow names the group in each event.

  auto operator<=>(const CollectiveId&) const = default;
};

// How the job's devices are split for a collective. Both numbers are 0 where that is not known.
struct GroupLayout {
  size_t count = 0;
  size_t size = 0;
  uint64_t fingerprint = 0;  // Equal for equal lists of ids.

  auto operator<=>(const GroupLayout&) const = default;
};

// One unit's calls of one collective, in order of their ends.
struct Calls {
  // While the unit could not go on with it: the op, or the second half of an asynchronous pair.
  std::vector<Interval> blocked;
  std::vector<Picos> started;  // Beside them, for such a pair.

  Interval Whole(size_t call) const {
    return {started.empty() ? blocked[call].begin : started[call], blocked[call].end};
  }
};

struct Collective {
  std::string kind;  // Such as "all-reduce"; empty if unknown.
  // The larger of what one device puts in and gets out, in the mean over the calls.
  std::optional<double> bytes;
  GroupLayout groups;
  std::optional<uint64_t> program_id;  // It may differ between hosts.
  bool is_pair = false;
  std::map<int32_t, Calls> by_unit;

  // Whether its members leave it at one moment.
  bool EndsTogether() const;
};

using Collectives = std::map<CollectiveId, Collective>;

// `details` becomes an error if sizes and groups could not be read; the times are still right.
Collectives FindCollectives(const Trace& trace, const Labels& labels, absl::Status& details);

// The index of the interval that ends nearest to `time`. `calls` is not empty.
size_t NearestEnd(const std::vector<Interval>& calls, double time);

}  // namespace fleetprof
