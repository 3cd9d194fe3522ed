#pragma once

#include <string>
#include <string_view>
#include "base/status.h"
#include "model/span_meaning.h"
#include "model/waste.h"

namespace fleetprof {

// A change to a job whose effect can be replayed.
struct Fix {
  enum class Kind : uint8_t {
    kHost,     // The host works as long as its peers do.
    kBalance,  // All stages of a pipeline compute for as long as their mean.
    kEven,     // In no step does a host work longer than the median of its peers.
    kNoSync,   // No host blocks on a result.
    kWaste,    // Ops do without their waste of one kind.
    // These multiply some time by `factor`.
    kOp,
    kSpan,  // With all that is inside it.
    kSelf,  // A span's own time.
    kTime,  // All of one `WorkKind`.
  };

  static Fix OfTime(WorkKind work, double factor = 0) { return {Kind::kTime, "", factor, work}; }
  static Fix OfWaste(Waste::Kind waste) { return {.kind = Kind::kWaste, .waste = waste}; }
  // `name` is taken as it is, whatever it holds.
  static Fix OfName(Kind kind, std::string_view name, double factor = 0);

  Kind kind;
  std::string pattern;  // A host's name, or a glob.
  double factor = 0;
  WorkKind work = WorkKind::kCompute;
  Waste::Kind waste = Waste::Kind::kLayoutCopy;
};

// From the form that users type. INVALID_ARGUMENT says what is wrong, and lists the forms.
absl::StatusOr<Fix> ParseFix(std::string_view text);
std::string ToString(const Fix& fix);

// Whether a span or op is meant. A Python function is also known by its name without its file.
// Waste may lie in any op.
bool IsAbout(const Fix& fix, const std::string& name);

}  // namespace fleetprof
