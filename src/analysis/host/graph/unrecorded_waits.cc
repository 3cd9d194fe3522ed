#include "analysis/host/graph/unrecorded_waits.h"
#include <algorithm>
#include <map>
#include "model/numbers.h"

namespace fleetprof {
namespace {

// When a device finished something that a thread could wait for.
class DeviceEnds {
 public:
  DeviceEnds(const HostModel& model, const ProgramRuns& runs, const Steps& steps) {
    for (const ProgramRun& run : runs.list) {
      if (!model.HasFirstUnitOn(run.plane)) continue;
      run_ends_.push_back(run.span.end);
      std::vector<Interval>& busy = running_.list;
      if (busy.empty() || busy.back().end < run.span.begin) busy.push_back(run.span);
      busy.back() = Hull(busy.back(), run.span);
    }
    for (const LabelledTrack& labelled : LabelledTracks(model)) {
      if (labelled.is_stream()) streams_.push_back(labelled.track);
      // A GPU's job may also call collectives on its host, as gloo's barrier.
      const auto is_call = [](const Label& label) {
        return label.activity == Activity::kCollective && label.unit >= 0 && !label.is_op;
      };
      if (labelled.plane->kind == Plane::Kind::kHost)
        ForEachWith(labelled, is_call,
                    [&](size_t event) { run_ends_.push_back(labelled.SpanOf(event).end); });
    }
    // A GPU's runs are not listed where steps are marked, but each step's work ends with one.
    for (const Step& step :
         runs.list.empty() && !streams_.empty() ? std::span(steps.list) : std::span<const Step>())
      run_ends_.push_back(std::min(BusyUntil(step.window.end), step.window.end));
    std::ranges::sort(run_ends_);
  }

  // The last end of a program by then, or the moment since which all streams have been idle.
  Picos LastBy(Picos time) const {
    const auto later = std::ranges::upper_bound(run_ends_, time);
    const Picos run_end = later == run_ends_.begin() ? -kMaxPicos : later[-1];
    const Picos drained = BusyUntil(time);
    return drained <= time ? std::max(run_end, drained) : run_end;
  }

  bool RunsThrough(Interval span) const { return running_.Overlap(span) >= span.length() / 10 * 9; }

 private:
  // The end of the kernels that have begun before that time.
  Picos BusyUntil(Picos time) const {
    Picos end = -kMaxPicos;
    for (const Track* stream : streams_) {
      const size_t begun = std::ranges::lower_bound(stream->start, time) - stream->start.begin();
      if (begun > 0) end = std::max(end, stream->end(begun - 1));
    }
    return end;
  }

  Windows running_;
  SpillVector<Picos> run_ends_;
  std::vector<const Track*> streams_;
};

// The silences of one site. A lag runs from the other work's end to the silence's.
class Evidence {
 public:
  void Add(Interval silence, Picos other_end) {
    lengths_.push_back(static_cast<double>(silence.length()));
    lags_.push_back(static_cast<double>(silence.end - std::max(other_end, silence.begin)));
  }

  // Most silences, or most of their time, end promptly after the other work.
  bool EndsPromptly() const {
    constexpr double kMost = 0.6;
    constexpr double kWakeUp = 1e9;
    double count = 0;
    double length = 0;
    for (size_t i = 0; i < lags_.size(); ++i) {
      if (lags_[i] > std::max(lengths_[i] / 10, std::min(kWakeUp, lengths_[i] / 2))) continue;
      ++count;
      length += lengths_[i];
    }
    return std::max(count, length / Mean(lengths_)) >= kMost * static_cast<double>(lags_.size());
  }

  // A wait and then some untraced work: the lag is steady, where the silence's own length is not.
  bool EndsAFixedTimeAfter(Grain grain) const {
    constexpr size_t kFewest = 3;
    const double lag = Median(lags_);
    const double length = Median(lengths_);
    if (lags_.size() < kFewest || lag > 0.9 * length) return false;
    const double spread = MedianDeviation(lags_);
    return spread < MedianDeviation(lengths_) / 2 ||
           (spread < static_cast<double>(grain.silence) && lag < 0.75 * length &&
            spread <= MedianDeviation(lengths_));
  }

 private:
  std::vector<double> lengths_;
  std::vector<double> lags_;
};

// What a producer did for most of a wait, and when it last finished a span within that.
struct Supply {
  uint32_t use = kNoIndex;
  Picos time = 0;
  Picos last_end = -kMaxPicos;
};

Supply FindSupply(std::span<const Pieces> producers, Interval wait) {
  Supply best;
  for (const Pieces& producer : producers) {
    std::map<uint32_t, Picos> times;
    Picos last_end = -kMaxPicos;
    for (const Piece& piece : PiecesIn(producer, wait)) {
      times[piece.use] += Overlap(piece.span, wait).length();
      // The taker may wake just before the giver returns.
      if (piece.span.end <= wait.end + wait.length() / 100)
        last_end = std::min(piece.span.end, wait.end);
    }
    for (const auto& [use, time] : times) {
      // Of a pool of threads that are all busy, the one that finished last gave the item.
      if (time > wait.length() / 3 &&
          std::pair(last_end, time) > std::pair(best.last_end, best.time))
        best = {use, time, last_end};
    }
  }
  return best;
}

}  // namespace

void MarkWaitsForDevices(const HostModel& model, const ProgramRuns& runs, const Steps& steps,
                         const UseTable& uses, Grain grain, Pieces& pieces) {
  const auto may_wait = [&](const Piece& piece) {
    const WorkKind kind = uses[piece.use].kind;
    return piece.site != 0 && piece.span.length() >= grain.silence && kind != WorkKind::kInput &&
           kind != WorkKind::kCompile && kind != WorkKind::kGc;
  };
  const DeviceEnds ends(model, runs, steps);
  std::map<uint32_t, Evidence> sites;
  for (Piece& piece : pieces) {
    // A launch that takes so long beside a busy device waits for room in its queue, on any core.
    if (may_wait(piece) && uses[piece.use].kind == WorkKind::kLaunch &&
        piece.span.length() >= grain.step / 2 && ends.RunsThrough(piece.span))
      piece = {piece.span, piece.use, Piece::Mode::kOnDevice};
    if (may_wait(piece)) sites[piece.site].Add(piece.span, ends.LastBy(piece.span.end));
  }
  std::erase_if(sites, [&](const auto& site) {
    return !site.second.EndsPromptly() && !site.second.EndsAFixedTimeAfter(grain);
  });
  if (sites.empty()) return;
  Pieces result;
  for (Piece piece : pieces) {
    if (may_wait(piece) && sites.contains(piece.site)) {
      const Picos done = std::max(ends.LastBy(piece.span.end), piece.span.begin);
      if (done > piece.span.begin)
        result.push_back({{piece.span.begin, done}, piece.use, Piece::Mode::kOnDevice});
      piece = {{done, piece.span.end}, piece.use};
    }
    if (piece.span.length() > 0) result.push_back(piece);
  }
  pieces = std::move(result);
}

void FollowQueues(const UseTable& uses, Grain grain, HostTimeline& timeline) {
  const auto may_wait = [&](const Piece& piece) {
    const WorkKind kind = uses[piece.use].kind;
    return piece.site != 0 && kind != WorkKind::kCompile && kind != WorkKind::kGc &&
           kind != WorkKind::kLaunch && !timeline.producers.empty();
  };
  std::map<uint32_t, Evidence> sites;
  for (const Piece& piece : timeline.pieces) {
    if (may_wait(piece))
      sites[piece.site].Add(piece.span, FindSupply(timeline.producers, piece.span).last_end);
  }
  std::erase_if(sites, [](const auto& site) { return !site.second.EndsPromptly(); });
  for (Piece& piece : timeline.pieces) {
    const bool is_recorded = piece.mode == Piece::Mode::kOnQueue;
    if (!is_recorded && !(may_wait(piece) && sites.contains(piece.site))) continue;
    // An item that is ready still takes a moment to fetch.
    if (piece.span.length() < 4 * grain.silence) {
      piece.mode = Piece::Mode::kWork;
      continue;
    }
    const Supply supply = FindSupply(timeline.producers, piece.span);
    if (supply.use == kNoIndex) {
      timeline.has_unseen_producer = timeline.has_unseen_producer || is_recorded;
      continue;
    }
    piece = {piece.span, supply.use, Piece::Mode::kOnQueue};
    if (std::ranges::count(timeline.awaited_uses, supply.use) == 0)
      timeline.awaited_uses.push_back(supply.use);
  }
}

}  // namespace fleetprof
