// The one rule by which an event loses time to those inside it. Every self time comes from here.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/spill.h"
#include "model/intervals.h"
#include "model/label.h"

namespace fleetprof {

// An event takes its time from the innermost one of its own family around it, and an op also from
// the span that runs it. So an op keeps the time of the runtime's spans inside it.
enum class Family : uint8_t { kOps, kSpans, kPythonFunctions };

inline Family FamilyOf(const Label& label) {
  return label.op != kNoOp ? Family::kOps : Family::kSpans;
}

// It is given events of one track, in the track's order. `Token` is the caller's name for one.
template <typename Token>
class Nesting {
 public:
  explicit Nesting(const Track& track)
      : starts_(track.start.begin(), track.size()),
        durations_(track.duration.begin()),
        own_durations_(track.OwnDurations().begin()) {}

  // Calls `take(parent, part, time)` for each event that loses time to this one. The `time` is that
  // of the `part` of its span, on its device's own clock.
  template <typename Take>
  [[gnu::always_inline]] void Enter(size_t event, const Label& label, Family family, Token token,
                                    const Take& take) {
    if (label.is_kernel) return;
    const Interval span{starts_[event], starts_[event] + durations_[event]};
    const Picos own = own_durations_[event];
    std::vector<Open>& open = open_[static_cast<size_t>(family)];
    if (span.length() == 0) {
      if (own > 0) TakeFromLoop(open, span, own, take);
      return;
    }
    if (family == Family::kOps)
      TakeFromParent(open_[static_cast<size_t>(Family::kSpans)], span, own, take);
    TakeFromParent(open, span, own, take);
    // Most events hold no other.
    if (label.yields || (event + 1 < starts_.size() && starts_[event + 1] < span.end)) {
      open.push_back({span.end, span.begin, token, label.yields});
    }
  }

 private:
  struct Open {
    Picos end;
    Picos children_end;
    Token token;
    bool yields;
  };

  template <typename Take>
  [[gnu::always_inline]] static void TakeFromParent(std::vector<Open>& open, Interval span,
                                                    Picos own, const Take& take) {
    while (!open.empty() && open.back().end < span.end) open.pop_back();
    // Where children overlap each other, the parent loses that time once.
    if (open.empty() || span.end <= open.back().children_end) return;
    Open& parent = open.back();
    const Interval part{std::max(span.begin, parent.children_end), span.end};
    take(parent.token, part, std::max<Picos>(own - (part.begin - span.begin), 0));
    parent.children_end = span.end;
  }

  // An op whose span is stretched squeezes those after it down to nothing. They are not its
  // children.
  template <typename Take>
  static void TakeFromLoop(const std::vector<Open>& open, Interval span, Picos own,
                           const Take& take) {
    constexpr size_t kDeepest = 64;
    for (size_t depth = 1; depth <= std::min(open.size(), kDeepest); ++depth) {
      const Open& outer = open[open.size() - depth];
      if (outer.yields && outer.end >= span.end) return take(outer.token, span, own);
    }
  }

  const std::span<const Picos> starts_;
  const Picos* const durations_;
  const Picos* const own_durations_;
  std::array<std::vector<Open>, 3> open_;
};

// The self times of the events from `first` up to `last`, which must hold all that lie inside them.
SpillVector<Picos> SelfTimesOf(const Track& track, std::span<const Label> labels, size_t first,
                               size_t last);

// It visits all the events inside this one.
Picos SelfTimeOf(const Track& track, std::span<const Label> labels, size_t event);

}  // namespace fleetprof
