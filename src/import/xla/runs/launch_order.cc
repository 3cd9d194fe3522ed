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
std::map<std::string, std::vector<Launch>> OutermostLaunches(const HostModel& model) {
  std::map<std::string, std::vector<Launch>> launches;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    if (labelled.plane->kind != Plane::Kind::kHost) continue;
    std::map<uint32_t, std::vector<Launch>*> by_type;
    Picos busy_until = -kMaxPicos;
    for (size_t i = 0; i < labelled.track->size(); ++i) {
      if (labelled.LabelOf(i).call != ThreadCall::kLaunch || labelled.track->start[i] < busy_until)
        continue;
      busy_until = labelled.track->end(i);
      std::vector<Launch>*& own = by_type[labelled.track->type[i]];
      if (own == nullptr) own = &launches["jit" + Letters(labelled.TypeOf(i).function)];
      own->push_back({labelled.SpanOf(i), labelled.RefOf(i)});
    }
  }
  for (auto& [name, own] : launches)
    std::ranges::stable_sort(own, {}, [](const Launch& each) { return each.span.begin; });
  return launches;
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
  const std::map<std::string, std::vector<Launch>> launches = OutermostLaunches(model);
  if (launches.empty() || runs.list.empty()) return;
  std::map<std::pair<size_t, std::string_view>, Function> functions;
  std::vector<Picos> free_since;  // Beside the runs: when those before it on its plane had ended.
  for (size_t i = 0; i < runs.list.size(); ++i) {
    const ProgramRun& run = runs.list[i];
    const bool is_first = i == 0 || runs.list[i - 1].plane != run.plane;
    free_since.push_back(is_first ? -kMaxPicos
                                  : std::max(free_since.back(), runs.list[i - 1].span.end));
    Function& function = functions[{run.plane, run.program}];
    function.runs.push_back(i);
    function.time += static_cast<double>(run.span.length());
  }
  bool is_certain = false;
  for (auto& [key, function] : functions) {
    if (const auto calls = launches.find(Letters(key.second)); calls != launches.end())
      function.launches = calls->second;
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
