// Which event of a trace led to which, across threads and devices.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/spill.h"
#include "base/status.h"
#include "model/event_ref.h"

namespace fleetprof {

// Links join a producer to the consumers of its context, a launch to its GPU activity or TPU
// program, a queue's entry to its execution, and an executor to the ops that it
// runs elsewhere. Events that take part are those of host threads, GPU streams and a TPU's
// programs. It holds 4 bytes for each of them and 16 for a link. Thread-safe once built.
class Links {
 public:
  // The events of the tracks that take part, numbered from 0.
  using Node = uint32_t;
  using Edge = std::pair<Node, Node>;
  static constexpr Node kNoNode = UINT32_MAX;

  struct LinkedTrack {
    uint32_t plane;
    uint32_t track;
    Node first;
  };

  // With no link and no parent yet. The trace must outlive the result.
  static absl::StatusOr<Links> Over(const Trace& trace);

  // For the importer that builds it.
  std::span<const LinkedTrack> tracks() const { return tracks_; }
  std::span<Node> parents() { return parents_; }
  EventRef EventOf(Node node) const;
  // Each edge leads from a cause to its effect.
  void SetEdges(SpillVector<Edge> edges);

  bool Covers(size_t plane, size_t track) const { return first_nodes_[plane][track] != kNoNode; }

  // The event that this one is nested in. A task of a thread pool is nested in its StartRegion
  // mark, a TPU op in its program, and a GPU launch on a line of its own in its thread's event.
  std::optional<EventRef> Parent(EventRef event) const;
  // The events that launched this one, and those that it launched, in the order of their tracks.
  std::vector<EventRef> Causes(EventRef event) const;
  std::vector<EventRef> Effects(EventRef event) const;

  size_t MemoryBytes() const;

 private:
  friend class Owners;

  static std::span<const Edge> EdgesOf(const SpillVector<Edge>& edges, Node node);
  Node NodeOf(EventRef event) const;
  std::vector<EventRef> Ends(const SpillVector<Edge>& edges, EventRef event) const;
  std::optional<EventRef> ProgramAround(EventRef op) const;

  const Trace* trace_ = nullptr;
  std::vector<LinkedTrack> tracks_;
  std::vector<std::vector<Node>> first_nodes_;  // By plane and track.
  SpillVector<Node> parents_;
  // Both are sorted, and are looked up by their first half.
  SpillVector<Edge> effects_;
  SpillVector<Edge> causes_;
};

// Tells for which of some root events an event works. It works for whatever its causes work for,
// and only failing that for what it is nested in, since a thread may take up another's work
// inside its own. Answers are remembered, so all of them together take linear time.
class Owners {
 public:
  // `links` must outlive this.
  Owners(const Links& links, std::span<const EventRef> roots);

  // An index into the roots. A root works for itself.
  std::optional<uint32_t> Of(EventRef event);

 private:
  // A node whose causes, and then its parent, are being asked for their owners.
  struct Search {
    Links::Node node;
    uint32_t tried = 0;
  };
  Links::Node NextToTry(const Search& search) const;

  const Links& links_;
  SpillVector<uint32_t> owners_;
  std::vector<Search> stack_;
};

}  // namespace fleetprof
