#include "import/xla/runs/launch_order.h"

#include <algorithm>
#include <map>

#include "model/tracks.h"

namespace fleetprof {
namespace {

struct Launch {
  Interval span;
  EventRef event;
};

// The same for the function "<lambda>" and its program "jit__lambda_".
std::string Letters(std::string_view name) {
  std::string letters(name);
  std::erase_if(letters, [](unsigned char c) { return !std::isalnum(c); });
  return letters;
}

// By the name of the program, in order. A call inside another is only being traced, or repeats it.
std::map<std::string, SpillVector<Launch>> OutermostLaunches(const HostModel& model) {
  std::map<std::string, SpillVector<Launch>> launches;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    if (labelled.plane->kind != Plane::Kind::kHost) continue;
    std::map<uint32_t, SpillVector<Launch>*> by_type;
    Picos busy_until = -kMaxPicos;
    const auto is_launch = [](const Label& label) { return label.call == ThreadCall::kLaunch; };
    ForEachWith(labelled, is_launch, [&](size_t i) {
      if (labelled.track->start[i] < busy_until) return;
      busy_until = labelled.track->end(i);
      SpillVector<Launch>*& own = by_type[labelled.track->type[i]];
      // A function that was compiled ahead of time is called "jit(f)".
      const std::string_view function = labelled.TypeOf(i).scope;
      if (own == nullptr)
        own = &launches[(function.starts_with("jit(") ? "" : "jit") + Letters(function)];
      own->push_back({labelled.SpanOf(i), labelled.RefOf(i)});
    });
  }
  for (auto& [name, own] : launches)
    std::ranges::stable_sort(own, {}, [](const Launch& each) { return each.span.begin; });
  return launches;
}

// They stand for the calls of a function that runs once in each, where those are not recorded.
SpillVector<Launch> StepMarkers(const HostModel& model) {
  SpillVector<Launch> markers;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    const auto is_marker = [](const Label& label) { return label.activity == Activity::kStep; };
    ForEachWith(labelled, is_marker,
                [&](size_t i) { markers.push_back({labelled.SpanOf(i), labelled.RefOf(i)}); });
  }
  std::ranges::stable_sort(markers, {}, [](const Launch& each) { return each.span.begin; });
  return markers;
}

// One function's calls, and its runs on one plane.
struct Function {
  std::span<const Launch> launches;
  std::vector<size_t> runs;  // Indexes into the list.
  size_t earlier = 0;        // The runs that were launched before the capture.
  double time = 0;

  size_t pairs() const { return std::min(launches.size(), runs.size() - earlier); }
};

// At least those that began too early for their call.
size_t FewestEarlier(const Function& function, std::span<const ProgramRun> runs) {
  size_t earlier = 0;
  for (size_t i = 0; i < function.launches.size(); ++i) {
    while (i + earlier < function.runs.size() &&
           runs[function.runs[i + earlier]].span.begin < function.launches[i].span.begin)
      ++earlier;
  }
  return earlier;
}

// A call that finds its device with nothing left to do is the next to run. Now and then one falls
// between two queued runs by chance.
bool FindsDeviceIdle(const Function& function, std::span<const Picos> free_since) {
  size_t idle = 0;
  for (size_t i = 0; i < function.pairs(); ++i) {
    const Picos free = free_since[function.runs[i + function.earlier]];
    if (free == -kMaxPicos) return true;
    idle += free <= function.launches[i].span.begin;
  }
  return idle > function.pairs() / 10;
}

}  // namespace

void TieByOrder(const HostModel& model, ProgramRuns& runs) {
  if (runs.list.empty()) return;
  const std::map<std::string, SpillVector<Launch>> launches = OutermostLaunches(model);
  const SpillVector<Launch> markers =
      model.UsesAccelerators() ? SpillVector<Launch>() : StepMarkers(model);
  std::map<std::pair<size_t, std::string_view>, Function> functions;
  SpillVector<Picos> free_since;  // Beside the runs: when those before it on its plane had ended.
  Function* latest = nullptr;
  for (size_t i = 0; i < runs.list.size(); ++i) {
    const ProgramRun& run = runs.list[i];
    const bool is_first = i == 0 || runs.list[i - 1].plane != run.plane;
    free_since.push_back(is_first ? -kMaxPicos
                                  : std::max(free_since.back(), runs.list[i - 1].span.end));
    if (is_first || run.program != runs.list[i - 1].program)
      latest = &functions[{run.plane, run.program}];
    latest->runs.push_back(i);
    latest->time += static_cast<double>(run.span.length());
  }
  bool is_certain = false;
  for (auto& [key, function] : functions) {
    if (const auto calls = launches.find(Letters(key.second)); calls != launches.end())
      function.launches = calls->second;
    // The capture's edges may cut off a marker.
    const bool is_once_a_step =
        function.runs.size() >= markers.size() && function.runs.size() <= markers.size() + 1;
    if (function.launches.empty() && is_once_a_step) function.launches = markers;
    function.earlier = FewestEarlier(function, runs.list);
    is_certain = is_certain || FindsDeviceIdle(function, free_since);
  }
  // Steps that followed only some small function would leave the job's real work behind.
  if (std::ranges::max_element(functions, {}, [](const auto& each) {
        return each.second.time;
      })->second.launches.empty())
    return;
  runs.may_be_shifted = !is_certain;
  for (auto& [key, function] : functions) {
    const size_t surplus =
        function.runs.size() - std::min(function.runs.size(), function.launches.size());
    if (!is_certain) function.earlier = std::max(function.earlier, surplus);
    for (size_t i = 0; i < function.pairs(); ++i) {
      ProgramRun& run = runs.list[function.runs[i + function.earlier]];
      run.launch = function.launches[i].event;
      run.marked_at = function.launches[i].span.begin;
    }
  }
}

}  // namespace fleetprof
