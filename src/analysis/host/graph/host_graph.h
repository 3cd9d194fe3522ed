// One host's part of the graph that a job is replayed on. It holds no reference to the trace.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "base/spill.h"
#include "model/intervals.h"
#include "model/span_meaning.h"

namespace fleetprof {

inline constexpr uint32_t kNoIndex = UINT32_MAX;

// What some time went to. On a thread it is a span with those around it, so they form a tree.
struct TimeUse {
  uint32_t parent = kNoIndex;  // It comes earlier in the list.
  WorkKind kind = WorkKind::kUntraced;
  Author author = Author::kLibrary;
  bool is_op = false;
  std::string
      name;  // Empty for code that no span covers, and for the sum of a stretch's small ops.

  auto operator<=>(const TimeUse&) const = default;
};

// Each lane is a chain of nodes, with a stretch of work before each. Waiting is never a duration: a
// node happens once its stretch is worked through, and the nodes that it has edges from have
// happened. Whatever else lies before its recorded time is a delay that the trace does not explain.
struct HostGraph {
  struct Lane {
    enum class Kind : uint8_t {
      kDevice,
      kThread,    // All that launches the devices' work, as one flow of control.
      kProducer,  // A thread that may fill a queue. It has no edges, and only sets a pace.
    };
    Kind kind;
    int32_t unit = 0;  // Of a device.
  };

  struct Slice {
    uint32_t use;
    Picos length;
  };

  struct Node {
    Picos time;
    // Nothing for a node that only joins edges: a step's edge, or a collective beside other work.
    uint32_t lane = kNoIndex;
    uint32_t previous = kNoIndex;
    uint32_t step = kNoIndex;  // That its stretch works for.
    uint32_t slices_end = 0;  // Its slices begin where those of the node before it in the list end.
    bool follows_launch =
        false;  // Its work starts as soon as it is launched, so any delay is the launch's.
  };

  struct Edge {
    enum class Kind : uint8_t {
      kOrder,
      kLaunch,
      kRead,  // A call that is known to block until the device is done.
      // `to` keeps at least its recorded distance from `from`.
      kFullQueue,  // The device takes no more launches.
      kPace,       // The stretch before `to` waits for a producer, which has worked since `from`.
    };
    uint32_t from;
    uint32_t to;
    Kind kind = Kind::kOrder;
  };

  struct Span {
    uint32_t begin;
    uint32_t end;
  };

  std::vector<TimeUse> uses;
  std::vector<Lane> lanes;
  SpillVector<Node> nodes;
  SpillVector<Slice> slices;
  SpillVector<Edge> edges;  // In order of `to`.
  // The nodes around each step; with no steps, around the capture. Empty if nothing runs ops.
  std::vector<Span> steps;
  // Beside them: whether the thread's lane holds all of that step's launching.
  std::vector<uint8_t> thread_has_step;
  // The nodes of arrival and end for each collective, unit and call, in the order of `Collectives`.
  SpillVector<Span> calls;

  // The call in which the thread blocks longest on its devices, and the user's span around it.
  std::string longest_read;
  // The uses that were found to fill a queue which the thread waited for.
  std::vector<uint32_t> producers;
  // It waited for a queue whose producer the trace does not hold.
  bool has_unseen_producer = false;

  std::span<const Slice> SlicesOf(size_t node) const {
    const uint32_t begin = node == 0 ? 0 : nodes[node - 1].slices_end;
    return std::span(slices).subspan(begin, nodes[node].slices_end - begin);
  }
};

}  // namespace fleetprof
