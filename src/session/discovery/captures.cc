#include "session/discovery/captures.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "import/files/profile_names.h"
#include "import/files/trace_names.h"
#include "session/discovery/host_names.h"

namespace fleetprof {
namespace {

constexpr int64_t kMinuteNs = 60'000'000'000;

// The part must have a time.
int64_t StartOf(const Capture& part) { return part.outline().first_ns.value_or(0); }

void Absorb(Capture& capture, Capture part) {
  capture.traces.insert(capture.traces.end(), part.traces.begin(), part.traces.end());
  capture.ranks.merge(part.ranks);
  capture.is_doubtful |= part.is_doubtful;
}

// Joins each longest run of parts that began together, well clear of the parts before and after.
std::vector<Capture> JoinByStart(std::vector<Capture> parts) {
  constexpr int64_t kClearance = 4;
  std::ranges::stable_sort(parts, {}, StartOf);
  std::vector<int64_t> starts;
  for (const Capture& part : parts) starts.push_back(StartOf(part));
  const auto is_clear = [&](size_t begin, size_t end) {
    const int64_t least_gap = kClearance * (starts[end - 1] - starts[begin]);
    return (begin == 0 || starts[begin] - starts[begin - 1] > least_gap) &&
           (end == starts.size() || starts[end] - starts[end - 1] > least_gap);
  };
  std::vector<Capture> joined;
  for (size_t begin = 0, end = 0; begin < parts.size(); begin = end) {
    HostSet ranks = parts[begin].ranks;
    end = begin + 1;
    for (size_t next = end;
         next < parts.size() && starts[next] - starts[begin] <= kBeganTogetherNs &&
         AreDisjoint(ranks, parts[next].ranks);
         ++next) {
      ranks.insert(parts[next].ranks.begin(), parts[next].ranks.end());
      if (is_clear(begin, next + 1)) end = next + 1;
    }
    Capture& capture = joined.emplace_back(std::move(parts[begin]));
    for (size_t i = begin + 1; i < end; ++i) Absorb(capture, std::move(parts[i]));
  }
  return joined;
}

bool CouldJoin(const Capture& a, const Capture& b) {
  // No trace is nearly this long.
  constexpr int64_t kFarApartNs = 60 * kMinuteNs;
  const bool both_dated = a.outline().is_dated && b.outline().is_dated;
  const int64_t start = both_dated ? StartOf(a) : NearestKinetoTime(StartOf(a), StartOf(b));
  return std::abs(start - StartOf(b)) < kFarApartNs && AreDisjoint(a.ranks, b.ranks);
}

// Each part's window is that of its first file.
std::vector<TimedHosts> WindowsOf(const std::vector<Capture>& parts, const TraceReader& reader) {
  std::vector<FoundTrace*> firsts;
  for (const Capture& part : parts) firsts.push_back(part.traces.front());
  reader.Complete(firsts);
  const auto dated =
      std::ranges::find_if(parts, [](auto& part) { return part.outline().is_dated; });
  std::vector<TimedHosts> windows;
  for (const Capture& part : parts) {
    int64_t start = StartOf(part);
    const int64_t length = part.outline().last_ns.value_or(start) - start;
    // A file that is cut off may have lost the zero of its clock.
    if (!part.outline().is_dated && dated != parts.end()) {
      start = NearestKinetoTime(start, StartOf(*dated));
    }
    windows.push_back({{start, start + length}, part.ranks});
  }
  return windows;
}

std::vector<Capture> JoinByOverlap(std::vector<Capture> parts, const TraceReader& reader) {
  std::vector<bool> is_open;
  for (const Capture& part : parts) {
    is_open.push_back(!part.has_all_ranks() &&
                      std::ranges::any_of(parts, std::bind_front(CouldJoin, std::cref(part))));
  }
  std::vector<Capture> joined;
  std::vector<Capture> open;
  for (size_t i = 0; i < parts.size(); ++i)
    (is_open[i] ? open : joined).push_back(std::move(parts[i]));

  const std::vector<TimedHosts> windows = WindowsOf(open, reader);
  for (const std::vector<size_t>& group : GroupByOverlap(windows)) {
    const TimedHosts& first = windows[group.front()];
    const auto is_rival = [&](const TimedHosts& other) {
      return &other != &first && SharedPart(first.window, other.window) > 0.5 &&
             !AreDisjoint(first.hosts, other.hosts);
    };
    Capture& capture = joined.emplace_back(std::move(open[group.front()]));
    for (const size_t i : std::span(group).subspan(1)) Absorb(capture, std::move(open[i]));
    capture.is_doubtful |= group.size() > 1 && std::ranges::any_of(windows, is_rival);
  }
  return joined;
}

enum class Among { kNamesakes, kAll };

std::vector<Capture> JoinTimed(std::vector<Capture> parts, Among among, const TraceReader& reader) {
  std::map<std::tuple<std::optional<int64_t>, std::string, std::string>, std::vector<Capture>> jobs;
  for (Capture& part : parts) {
    const FoundTrace& first = *part.traces.front();
    jobs[{first.outline.world_size, CaptureLabelIn(first.stem()),
          among == Among::kNamesakes ? LessRank(first.worker()) : ""}]
        .push_back(std::move(part));
  }
  parts.clear();
  for (auto& [job, own] : jobs) {
    // A rank that only a name gives may be something else, such as a LoRA's.
    if (std::get<0>(job)) own = JoinByStart(std::move(own));
    std::ranges::move(JoinByOverlap(std::move(own), reader), std::back_inserter(parts));
  }
  return parts;
}

// How far apart the two were written. Nothing if `part`, which has no time, cannot be of `capture`.
std::optional<int64_t> DistanceTo(const Capture& capture, const Capture& part) {
  constexpr int64_t kLongestExportNs = 10 * kMinuteNs;
  const FoundTrace& theirs = *capture.traces.front();
  const FoundTrace& ours = *part.traces.front();
  const std::optional<int64_t> world_size = theirs.outline.world_size;
  const bool has_room =
      world_size ? std::ssize(capture.traces) + std::ssize(part.traces) <= *world_size &&
                       ours.rank() < world_size
                 : !theirs.is_readable() || (!capture.ranks.empty() && !part.ranks.empty());
  const bool is_named_alike =
      IsJsonTraceName(ours.name())
          ? IsJsonTraceName(theirs.name()) || theirs.is_readable()
          : theirs.is_readable() && SeriesPatternOf(ours.stem()) == SeriesPatternOf(theirs.stem());
  const auto is_same_worker = [&](const FoundTrace* other) {
    return other->worker() == ours.worker() && other->folder == ours.folder;
  };
  if (!has_room || !is_named_alike || !AreDisjoint(capture.ranks, part.ranks) ||
      (ours.outline.world_size && ours.outline.world_size != world_size) ||
      CaptureLabelIn(ours.stem()) != CaptureLabelIn(theirs.stem()) ||
      std::ranges::any_of(capture.traces, is_same_worker)) {
    return std::nullopt;
  }
  const std::optional<int64_t> a = SplitWorkerAndTime(ours.stem()).exported_unix_ns;
  const std::optional<int64_t> b = SplitWorkerAndTime(theirs.stem()).exported_unix_ns;
  if (!a || !b) return std::abs(ours.file.modified_unix_ns - theirs.file.modified_unix_ns);
  return std::abs(*a - *b) <= kLongestExportNs ? std::optional(std::abs(*a - *b)) : std::nullopt;
}

// A rank whose file is empty or half written belongs to its capture, where it is then reported.
void AddUntimed(std::vector<Capture>& captures, Capture part) {
  Capture* nearest = nullptr;
  int64_t least = INT64_MAX;
  for (Capture& capture : captures) {
    const int64_t distance = DistanceTo(capture, part).value_or(INT64_MAX);
    if (distance >= least) continue;
    least = distance;
    nearest = &capture;
  }
  if (nearest != nullptr) return Absorb(*nearest, std::move(part));
  captures.push_back(std::move(part));
}

}  // namespace

Capture::Capture(FoundTrace* trace) : traces{trace} {
  if (const std::optional<int64_t> rank = trace->rank()) {
    ranks.insert(RankName(*rank));
  } else if (SeriesPatternOf(trace->worker()) == "worker0") {
    // As PyTorch's tutorials name the processes of a job, whose early traces state no rank.
    ranks.emplace(trace->worker());
  }
}

std::vector<Capture> JoinCaptures(std::vector<Capture> parts, const TraceReader& reader) {
  std::vector<Capture> captures;
  std::vector<Capture> timed;
  std::vector<Capture> untimed;
  for (Capture& part : parts) {
    const bool is_settled = part.ranks.empty() || part.has_all_ranks();
    (!part.outline().first_ns ? untimed : is_settled ? captures : timed).push_back(std::move(part));
  }
  // Names such as a_rank0 and a_rank1 keep apart two jobs that ran at the same time.
  timed = JoinTimed(std::move(timed), Among::kNamesakes, reader);
  std::ranges::move(JoinTimed(std::move(timed), Among::kAll, reader), std::back_inserter(captures));
  std::ranges::stable_partition(untimed, [](auto& part) { return part.traces[0]->is_readable(); });
  for (Capture& part : untimed) AddUntimed(captures, std::move(part));
  return captures;
}

}  // namespace fleetprof
