// What changed from session A to session B.
#pragma once

#include "analysis/diff/layer_changes.h"
#include "analysis/diff/side.h"

namespace fleetprof {

struct NamedChange {
  std::string name;
  Change change;
};

struct OpChange {
  const OpSignature* a;  // Null if it appeared.
  const OpSignature* b;  // Null if it vanished.
  OpPair::Match match;
  Change change;
  double a_count;
  double b_count;

  const OpSignature& Latest() const { return b ? *b : *a; }
};

struct SpanChange {
  const Contributor* span;
  Change change;
};

struct StragglerChange {
  const Straggler* a;  // Null if the host is not one there.
  const Straggler* b;
};

// It points into the sides. Ops and spans beyond noise come first, and then the greatest changes.
struct Comparison {
  Side::Basis basis;
  Change time;
  std::vector<NamedChange> percentiles;  // Of requests.
  std::vector<NamedChange> parts;        // Their differences add up to that of `time`.
  // Empty unless both sides have layers. The first has each by itself, and the second its repeats
  // folded.
  std::vector<LayerChange> each_layer;
  std::vector<LayerChange> layers;
  std::vector<OpChange> ops;
  std::vector<SpanChange> spans;
  std::vector<StragglerChange> stragglers;
  std::vector<std::string> notes;  // What makes the two less than comparable.

  // "step" or "request".
  std::string_view Unit() const { return basis == Side::Basis::kSteps ? "step" : "request"; }
};

// FAILED_PRECONDITION, with the reason, unless both take steps or both serve requests.
absl::StatusOr<Comparison> Compare(const Side& a, const Side& b);

}  // namespace fleetprof
