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
      if (labelled.LabelOf(i).call != ThreadCall::kLaunch || labelled.track->start[i] < busy_until) continue;
      busy_until = labelled.track->end(i);
      std::vector<Launch>*& own = by_type[labelled.track->type[i]];
      if (own == nullptr) own = &launches["jit" + Letters(labelled.TypeOf(i).function)];
      own->push_back({labelled.SpanOf(i), labelled.RefOf(i)});
    }
  }
  for (auto& [name, own] : launches) std::ranges::stable_sort(own, {}, [](const Launch& each) { return each.span.begin; });
  return launches;
}

// Returns whether the order is certain.
bool Tie(std::span<const Launch> launches, std::span<ProgramRun* const> runs) {
  // The runs that no recorded call launched are at least those that began too early for theirs.
  size_t earlier = 0;
  for (size_t i = 0; i < launches.size(); ++i) {
    while (i + earlier < runs.size() && runs[i + earlier]->span.begin < launches[i].span.begin) ++earlier;
  }
  // A call that finds the device with nothing left to do is the next to run.
  bool is_certain = false;
  for (size_t i = 0; i < launches.size() && i + earlier < runs.size(); ++i) {
    is_certain = is_certain || i + earlier == 0 || runs[i + earlier - 1]->span.end <= launches[i].span.begin;
  }
  if (!is_certain && runs.size() > launches.size()) earlier = std::max(earlier, runs.size() - launches.size());
  for (size_t i = 0; i < launches.size() && i + earlier < runs.size(); ++i) {
    runs[i + earlier]->launch = launches[i].event;
    runs[i + earlier]->marked_at = launches[i].span.begin;
  }
  return is_certain;
}

}  // namespace

void TieByOrder(const HostModel& model, ProgramRuns& runs) {
  const std::map<std::string, std::vector<Launch>> launches = OutermostLaunches(model);
  if (launches.empty()) return;
  std::map<std::pair<size_t, std::string_view>, std::vector<ProgramRun*>> by_function;
  for (ProgramRun& run : runs.list) by_function[{run.plane, run.program}].push_back(&run);
  const auto time_of = [](const auto& function) {
    double time = 0;
    for (const ProgramRun* run : function.second) time += static_cast<double>(run->span.length());
    return time;
  };
  // A short function says little: it ends before its next call, however much else is queued.
  const auto longest = std::ranges::max_element(by_function, {}, time_of);
  if (longest == by_function.end() || !launches.contains(Letters(longest->first.second))) return;
  for (const auto& [function, own] : by_function) {
    const auto calls = launches.find(Letters(function.second));
    const bool is_certain = calls != launches.end() && Tie(calls->second, own);
    if (function == longest->first) runs.may_be_shifted = !is_certain;
  }
}

}  // namespace fleetprof
