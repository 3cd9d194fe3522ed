#include "import/torch/step_markers.h"
#include <map>
#include "base/text.h"
#include "import/torch/names.h"
#include "model/importer.h"

namespace fleetprof::torch {
namespace {

struct ThreadMarker {
  Track* thread;
  StepMarker marker;

  Interval span() const { return {marker.start, marker.start + marker.duration}; }
};

using ThreadMarkers = std::vector<ThreadMarker>;

class MarkerFinder {
 public:
  MarkerFinder(Plane& host, const ProcessFacts& facts) : host_(host), facts_(facts) {}

  ThreadMarkers OfServing() const {
    // SGLang can write vLLM's annotation too, around its own.
    for (const bool is_sglangs : {true, false}) {
      ThreadMarkers found = Annotations([&](std::string_view name) {
        const std::optional<ServingStep> step = ParseServingStep(name);
        return step && step->is_sglangs == is_sglangs;
      });
      for (ThreadMarker& each : found)
        each.marker.kind = ParseServingStep(NameOf(each)).value().kind;
      if (!found.empty()) return found;
    }
    return {};
  }

  ThreadMarkers OfProfiler() const {
    ThreadMarkers found =
        Annotations([](std::string_view name) { return ProfilerStepNumber(name).has_value(); });
    for (ThreadMarker& each : found) {
      each.marker.kind = "ProfilerStep";
      each.marker.number = ProfilerStepNumber(NameOf(each));
    }
    // A loop that ends while the profiler records leaves a last marker with no step in it.
    if (found.size() > 1) {
      const auto is_op = [](const EventKind& kind) { return kind.category == Category::kOp; };
      const std::vector<Picos> ops = StartsOf(is_op, found.end()[-2].marker.start);
      const auto last = std::ranges::lower_bound(ops, found.back().marker.start);
      if (4 * (ops.end() - last) < last - ops.begin()) found.pop_back();
    }
    return found;
  }

  // A step ends with the last optimizer that follows its backward pass.
  ThreadMarkers OfOptimizer() const {
    const ThreadMarkers updates = Annotations(IsOptimizerStep);
    if (updates.size() < 2) return {};
    const std::vector<Picos> backward = StartsOf(RunsBackward, 0);
    ThreadMarkers found;
    std::optional<Picos> previous_end;
    Picos end = 0;
    for (size_t i = 0; i < updates.size(); ++i) {
      end = std::max(end, updates[i].span().end);
      if (i + 1 < updates.size()) {
        const Picos next = updates[i + 1].marker.start;
        const auto node = std::ranges::lower_bound(backward, updates[i].marker.start);
        if (next < end || (!backward.empty() && (node == backward.end() || *node >= next)))
          continue;
      }
      if (previous_end) {
        found.push_back({updates[i].thread,
                         {*previous_end,
                          end - *previous_end,
                          updates[i].marker.type,
                          {},
                          "Optimizer.step",
                          true}});
      }
      previous_end = end;
    }
    return found;
  }

  // Where nothing is trained: the calls of the outermost module, or of an annotation that is named
  // like a step. Of several, the one that takes the most time.
  ThreadMarkers OfRepeats() const {
    if (std::ranges::any_of(facts_.kinds, RunsBackward)) return {};
    const auto is_module = [](const EventKind& kind) {
      return kind.category == Category::kPython && ModuleOf(kind.name);
    };
    const auto sounds_like_step = [](const EventKind& kind) {
      const auto has = [&](std::string_view word) { return ContainsIgnoringCase(kind.name, word); };
      return kind.category == Category::kAnnotation && ScopeOf(kind.name) &&
             !IsLoaderWait(kind.name) && (has("step") || has("iter") || has("inference"));
    };
    std::map<std::string_view, std::pair<double, ThreadMarkers>> by_name;
    Picos module_end = 0;
    for (ThreadMarker each :
         Events([&](const EventKind& kind) { return is_module(kind) || sounds_like_step(kind); })) {
      if (each.marker.start < module_end) continue;
      const std::string_view name = NameOf(each);
      if (ModuleOf(name)) module_end = each.span().end;
      each.marker.kind = ModuleOf(name).value_or(ScopeOf(name).value_or(name));
      each.marker.is_inferred = true;
      auto& [time, markers] = by_name[each.marker.kind];
      time += static_cast<double>(each.marker.duration);
      markers.push_back(each);
    }
    std::erase_if(by_name,
                  [](const auto& each) { return each.second.second.size() < kFewestRuns; });
    if (by_name.empty()) return {};
    return std::ranges::max_element(by_name, {}, [](const auto& each) { return each.second.first; })
        ->second.second;
  }

 private:
  static bool RunsBackward(const EventKind& kind) {
    return kind.category == Category::kOp && IsBackwardNode(kind.name);
  }

  std::string_view NameOf(const ThreadMarker& each) const {
    return host_.types[each.marker.type].name;
  }

  template <typename IsWanted, typename Visit>
  void ForEachEvent(const IsWanted& is_wanted, const Visit& visit) const {
    std::vector<char> kinds(facts_.kinds.size());
    std::ranges::transform(facts_.kinds, kinds.begin(), is_wanted);
    const auto fits = [&](uint32_t type) {
      return kinds[facts_.origins[kHostPlane][type].kind] != 0;
    };
    for (Track& thread : host_.tracks) {
      if (!thread.HasEvent(fits)) continue;
      for (size_t i = 0; i < thread.size(); ++i) {
        if (fits(thread.type[i])) visit(thread, i);
      }
    }
  }

  // In order of their starts, as are the next two.
  template <typename IsWanted>
  ThreadMarkers Events(const IsWanted& is_wanted) const {
    ThreadMarkers found;
    ForEachEvent(is_wanted, [&](Track& thread, size_t i) {
      found.push_back({&thread, {thread.start[i], thread.duration[i], thread.type[i]}});
    });
    std::ranges::stable_sort(found, {}, [](const ThreadMarker& each) { return each.marker.start; });
    return found;
  }

  template <typename IsWanted>
  ThreadMarkers Annotations(const IsWanted& is_wanted) const {
    return Events([&](const EventKind& kind) {
      return kind.category == Category::kAnnotation && is_wanted(kind.name);
    });
  }

  template <typename IsWanted>
  std::vector<Picos> StartsOf(const IsWanted& is_wanted, Picos from) const {
    std::vector<Picos> starts;
    ForEachEvent(is_wanted, [&](const Track& thread, size_t i) {
      if (thread.start[i] >= from) starts.push_back(thread.start[i]);
    });
    std::ranges::stable_sort(starts);
    return starts;
  }

  Plane& host_;
  const ProcessFacts& facts_;
};

void AssignThreadRoles(Plane& host, const ProcessFacts& facts) {
  const auto has = [&](const Track& thread, bool (*fits)(std::string_view)) {
    return thread.HasEvent([&](uint32_t type) { return fits(facts.KindOnHost(type).name); });
  };
  const auto is_marked = [](const Track& thread) { return !thread.step_markers.empty(); };
  // With no markers, the job is driven by the thread that calls the most sorts of op.
  const auto ops_of = [&](const Track& thread) {
    return std::ranges::count_if(thread.types_used, [&](uint32_t type) {
      return facts.KindOnHost(type).category == Category::kOp;
    });
  };
  const auto busiest = std::ranges::any_of(host.tracks, is_marked)
                           ? host.tracks.end()
                           : std::ranges::max_element(host.tracks, {}, ops_of);
  for (auto thread = host.tracks.begin(); thread != host.tracks.end(); ++thread) {
    if (is_marked(*thread) || thread == busiest || has(*thread, IsBackwardNode)) {
      thread->role = TrackRole::kStepThread;
    } else {
      thread->role = has(*thread, IsLoaderWait) ? TrackRole::kInputThread : TrackRole::kThread;
    }
  }
}

}  // namespace

void MarkSteps(Trace& trace, const ProcessFacts& facts) {
  Plane& host = trace.planes[kHostPlane];
  const MarkerFinder finder(host, facts);
  ThreadMarkers markers = finder.OfServing();
  if (markers.empty()) markers = finder.OfProfiler();
  if (markers.empty()) markers = finder.OfOptimizer();
  if (markers.empty()) markers = finder.OfRepeats();
  for (const auto& [thread, marker] : markers) {
    thread->step_markers.push_back(marker);
    if (!marker.is_inferred) host.types[marker.type].marks_step = true;
  }
  AssignThreadRoles(host, facts);
}

}  // namespace fleetprof::torch
