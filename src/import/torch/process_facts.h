// What the importer keeps of a PyTorch process beside its model.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <vector>
#include "import/torch/reader.h"
#include "model/event_ref.h"
#include "model/layer.h"

namespace fleetprof::torch {

// For an index of a kind or a site.
inline constexpr uint32_t kAbsent = UINT32_MAX;

// One op, as called from one place with inputs of one shape.
struct CallSite {
  uint32_t op;  // Its kind.
  // With its modules and annotations: "Net_0/Linear_1/aten::addmm". The trace holds the text.
  std::string_view name;
  std::string_view signature;  // The inputs, a line feed and the source.
  // As a Layer's.
  std::string_view layer;
  std::string_view local_layer;
  Pass pass = Pass::kOther;
  uint32_t copier = kAbsent;  // The kind of the op that it makes a contiguous copy for.

  std::string_view inputs() const { return signature.substr(0, signature.find('\n')); }
  std::string_view source() const { return signature.substr(inputs().size() + 1); }
};

// What a type of the model is made from.
struct TypeOrigin {
  uint32_t kind;
  uint32_t site = kAbsent;  // The op that it is, or that launched it or allocated it.
  // For a collective, the kinds of the op that states its arguments, and of its annotation.
  uint32_t parameters = kAbsent;
  uint32_t annotation = kAbsent;
  bool is_replayed = false;   // From a graph, so it has none of those.
  bool communicates = false;  // An op that calls a collective or waits for one, at any depth.

  bool operator==(const TypeOrigin&) const = default;

  template <typename H>
  friend H AbslHashValue(H hash, const TypeOrigin& each) {
    return H::combine(std::move(hash), each.kind, each.site, each.parameters, each.annotation);
  }
};

struct CollectiveLaunch {
  Picos time;
  std::optional<uint32_t> sequence;
};

struct ProcessFacts {
  Header header;
  std::vector<int64_t> gpus;  // Beside the planes.
  std::vector<EventKind> kinds;
  std::vector<CallSite> sites;
  std::vector<std::vector<TypeOrigin>> origins;  // Beside each plane's types.
  absl::flat_hash_map<uint32_t, CollectiveLaunch> collective_launches;  // By correlation id.
  SpillVector<std::pair<EventRef, EventRef>> forward_to_backward;
  PeaksByGpu peak_bytes;

  const EventKind& KindOf(size_t plane, uint32_t type) const {
    return kinds[origins[plane][type].kind];
  }
  const EventKind& KindOnHost(uint32_t type) const { return KindOf(kHostPlane, type); }
};

}  // namespace fleetprof::torch
