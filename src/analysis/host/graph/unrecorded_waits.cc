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

  size_t size() const { return lags_.size(); }

  bool EndsPromptly() const {
    constexpr double kWakeUp = 1e9;
    return MostEndWithin(
        [&](double length) { return std::max(length / 10, std::min(kWakeUp, length / 2)); });
  }

  bool EndsSoon() const {
    return MostEndWithin([](double length) { return length / 2; });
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
  // Most silences, or most of their time, have a lag of no more than `limit(length)`.
  template <typename Limit>
  bool MostEndWithin(const Limit& limit) const {
    constexpr double kMost = 0.6;
    double count = 0;
    double length = 0;
    for (size_t i = 0; i < lags_.size(); ++i) {
      if (lags_[i] > limit(lengths_[i])) continue;
      ++count;
      length += lengths_[i];
    }
    return std::max(count, length / Mean(lengths_)) >= kMost * static_cast<double>(lags_.size());
  }

  std::vector<double> lengths_;
  std::vector<double> lags_;
};

// What a producer did for most of a wait, and when it last finished a span within that. One that
// finished nothing gave nothing.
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
    if (last_end == -kMaxPicos) continue;
    for (const auto& [use, time] : times) {
      // Of a pool of threads that are all busy, the one that finished last gave the item.
      if (time > wait.length() / 3 &&
          std::pair(last_end, time) > std::pair(best.last_end, best.time))
        best = {use, time, last_end};
    }
  }
  return best;
}

// In silences of the shortest length.
constexpr Picos kLeastWait = 4;

// Any thread, such as a logger's or a watchdog's, may finish something as one wait ends. So a
// producer must end most of a site's waits, and the waits that no span records must recur.
void FollowWaits(std::span<Piece* const> waits, Grain grain, HostTimeline& timeline) {
  const bool are_recorded = waits[0]->mode == Piece::Mode::kOnQueue;
  Evidence evidence;
  std::vector<Supply> supplies;
  std::map<uint32_t, Picos> supplied;
  Picos waited = 0;
  for (const Piece* wait : waits) {
    const Supply& supply = supplies.emplace_back(FindSupply(timeline.producers, wait->span));
    evidence.Add(wait->span, supply.last_end);
    supplied[supply.use] += wait->span.length();
    waited += wait->span.length();
  }
  if (are_recorded ? !evidence.EndsSoon() : evidence.size() < 2 || !evidence.EndsPromptly()) {
    timeline.has_unseen_producer = timeline.has_unseen_producer || are_recorded;
    return;
  }
  for (size_t i = 0; i < waits.size(); ++i) {
    const uint32_t use = supplies[i].use;
    if (use == kNoIndex || supplied[use] < waited / 8 ||
        waits[i]->span.length() < kLeastWait * grain.silence)
      continue;
    *waits[i] = {waits[i]->span, use, Piece::Mode::kOnQueue};
    if (std::ranges::count(timeline.awaited_uses, use) == 0) timeline.awaited_uses.push_back(use);
  }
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
  // Silences go by their site, and recorded waits, whose site is 0, by their span.
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Piece*>> sites;
  for (Piece& piece : timeline.pieces) {
    const WorkKind kind = uses[piece.use].kind;
    if (piece.mode == Piece::Mode::kOnQueue) {
      // An item that is ready still takes a moment to fetch.
      if (piece.span.length() < kLeastWait * grain.silence) piece.mode = Piece::Mode::kWork;
      if (piece.mode == Piece::Mode::kOnQueue) sites[{0, piece.use}].push_back(&piece);
    } else if (piece.site != 0 && kind != WorkKind::kCompile && kind != WorkKind::kGc &&
               kind != WorkKind::kLaunch && !timeline.producers.empty()) {
      sites[{piece.site, 0}].push_back(&piece);
    }
  }
  for (const auto& [site, waits] : sites) FollowWaits(waits, grain, timeline);
}

}  // namespace fleetprof
