// When each unit of a host was inside each collective.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/intervals.h"

namespace fleetprof {

// What every host calls the same collective.
struct CollectiveId {
  std::string program;
  std::string op;                    // Of an asynchronous pair, the half that starts it.
  std::optional<int64_t> group_key;  // TensorFlow names the group in each event.
  std::string group;                 // PyTorch's name for the process group, with its ranks.

  auto operator<=>(const CollectiveId&) const = default;
};

// What a file states of how the job's devices are split for a collective. A number that it does not
// state is 0. One group of no size is all the devices that run the program.
struct GroupLayout {
  size_t count = 0;
  size_t size = 0;
  uint64_t fingerprint = 0;  // Equal for equal sets of ids.
  size_t devices = 0;        // In all the groups, which may differ in size.
  size_t stride = 0;         // From the first id of a group to its second.
  // A TPU job may have several slices. Its HLO then speaks of one, whatever it seems to say.
  enum class Reach : uint8_t { kJob, kWithinSlice, kAcrossSlices } reach = Reach::kJob;

  bool IsOneGroup() const { return count == 1 && reach == Reach::kJob; }

  auto operator<=>(const GroupLayout&) const = default;
};

// One unit's calls of one collective, in order of their ends.
struct Calls {
  // While the unit could not go on with it: the op, or the second half of an asynchronous pair.
  std::vector<Interval> blocked;
  // Beside them, for such a pair, or where a call comes before its span.
  std::vector<Picos> started;
  // Beside them, where the file gives a number that is the same on every rank: a CPU's is that of
  // the program's run, which several calls may share.
  std::vector<int64_t> sequence;

  Interval Whole(size_t call) const {
    return {started.empty() ? blocked[call].begin : started[call], blocked[call].end};
  }
};

struct Collective {
  std::string kind;  // Such as "all-reduce"; empty if unknown.
  // The larger of what one device puts in and gets out, in the mean over the calls.
  std::optional<double> bytes;
  GroupLayout groups;
  // Where the file does not say which group calls it: the names of those that this host is in.
  std::vector<std::string> possible_groups;
  std::optional<uint64_t> program_id;  // It may differ between hosts.
  bool is_pair = false;
  // Each call has a `sequence` number of its own, so equal numbers are one call.
  bool counts_calls = false;
  // Which end this host is of a send whose peer the file states.
  enum class End : uint8_t { kNeither, kSender, kReceiver } end = End::kNeither;
  std::map<int32_t, Calls> by_unit;

  // No member can leave it before all have entered it.
  bool IsBarrier() const {
    return kind.starts_with("all-") || kind == "reduce-scatter" || kind == "barrier";
  }
  // Its other end is a call of one peer, perhaps under another name.
  bool IsSendOrReceive() const { return kind == "send-recv" || kind == "send" || kind == "recv"; }
};

using Collectives = std::map<CollectiveId, Collective>;

// The index of the interval that ends nearest to `time`. `calls` is not empty.
size_t NearestEnd(const std::vector<Interval>& calls, double time);

}  // namespace fleetprof
