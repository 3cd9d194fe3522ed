#include "analysis/host/graph/device_lane.h"
#include <absl/container/flat_hash_map.h>
#include <algorithm>
#include "analysis/host/graph/kernel_calls.h"

namespace fleetprof {
namespace {

std::optional<WorkKind> KindOfOp(const Label& label) {
  if (label.yields) return std::nullopt;
  switch (label.activity) {
    case Activity::kCompute:
      return WorkKind::kCompute;
    case Activity::kInput:
      return WorkKind::kInput;
    case Activity::kTransfer:
      return WorkKind::kTransfer;
    case Activity::kCopy:
      return WorkKind::kCopy;
    default:
      return std::nullopt;
  }
}

// Goes through a unit's ops in order of their starts, and through all else as it falls due.
class DeviceSweep {
 public:
  DeviceSweep(const DeviceContext& context, int32_t unit)
      : context_(context),
        unit_(unit),
        plane_(context.model.units[unit].plane),
        writer_(static_cast<uint32_t>(unit), context.begin, context.numbers, context.grain),
        now_(context.begin),
        busy_until_(context.begin) {
    for (const LabelledTrack& labelled : LabelledTracks(context.model)) {
      if (labelled.plane_index != plane_ ||
          !labelled.HasLabel([&](const Label& label) { return IsOwn(label); }))
        continue;
      tracks_.push_back(labelled);
      names_launches_ =
          names_launches_ || (labelled.is_stream() && !labelled.track->correlation_id.empty());
    }
    ListMoments();
    if (names_launches_) FindKernelsOfCalls();
    ListRuns();
  }

  DeviceLane Write() && {
    std::span<const LabelledSpan> unspanned = context_.unspanned;
    const auto catch_up = [&](Picos time) {
      for (; !unspanned.empty() && unspanned[0].span.begin <= time;
           unspanned = unspanned.subspan(1)) {
        if (unspanned[0].label.unit == unit_) AddOp(unspanned[0].label, unspanned[0].span, {});
      }
    };
    ForEachInOrder(
        tracks_, [&](const Label& label) { return IsOwn(label); },
        [&](const LabelledTrack& labelled, size_t event) {
          const Interval span = labelled.SpanOf(event);
          if (!unspanned.empty()) catch_up(span.begin);
          AddOp(labelled.LabelOf(event), span, {&labelled, event});
        });
    catch_up(INT64_MAX);
    PassMoments(kAllTime.end);
    if (!kernels_.empty()) FindCallsOfKernels(context_.model, kernels_, lane_.launches);
    lane_.part = std::move(writer_).Finish();
    return std::move(lane_);
  }

 private:
  struct Call {
    Interval span;
    bool is_send;
    Kernel kernel;
    uint32_t producer =
        kNoIndex;  // The work launched before it, if later work began before it did.
  };

  struct Moment {
    // In the order in which those of one instant are taken.
    enum Kind : uint8_t { kEnd, kProbe, kArrival, kInstantEnd };
    Picos time;
    Kind kind;
    uint32_t index;  // Of a probe or a call.

    auto operator<=>(const Moment&) const = default;
  };

  struct Running {
    Picos end;
    uint32_t use;
  };

  // On a CPU, a wait for input outranks the ops that make the batch, and a compiler those it
  // traces.
  static bool IsCover(const Label& label) {
    return (label.activity == Activity::kInput && label.is_framework_op) ||
           label.activity == Activity::kCompile;
  }
  bool IsOwn(const Label& label) const {
    return (label.unit == unit_ && label.is_op) ||
           (label.unit == Label::kAllUnits && IsCover(label));
  }
  bool IsBusyAt(Picos time) const { return busy_until_ > time; }

  void ListMoments() {
    for (const auto& [id, collective] : context_.collectives) {
      const auto own = collective.by_unit.find(unit_);
      for (size_t i = 0; own != collective.by_unit.end() && i < own->second.blocked.size(); ++i) {
        const Interval span = own->second.Whole(i);
        const auto index = static_cast<uint32_t>(calls_.size());
        calls_.push_back(
            {span, collective.kind == "send" || collective.end == Collective::End::kSender});
        moments_.push_back({span.begin, Moment::kArrival, index});
        moments_.push_back({std::max(span.begin, span.end),
                            span.length() > 0 ? Moment::kEnd : Moment::kInstantEnd, index});
      }
    }
    for (uint32_t i = 0; i < context_.probes.size(); ++i)
      moments_.push_back({context_.probes[i].time, Moment::kProbe, i});
    std::ranges::sort(moments_);
    lane_.calls.resize(calls_.size());
    lane_.progress.resize(context_.probes.size());
  }

  void FindKernelsOfCalls() {
    absl::flat_hash_map<std::pair<Picos, Picos>, std::vector<Kernel>> by_span;
    for (const LabelledTrack& stream : tracks_) {
      ForEachWith(
          stream, [](const Label& label) { return label.activity == Activity::kCollective; },
          [&](size_t event) {
            if (const Kernel kernel{&stream, event}; kernel.NamesLaunch())
              by_span[{stream.track->start[event], stream.track->end(event)}].push_back(kernel);
          });
    }
    for (uint32_t call = 0; call < calls_.size(); ++call) {
      std::vector<Kernel>& fitting = by_span[{calls_[call].span.begin, calls_[call].span.end}];
      if (fitting.empty()) continue;
      calls_[call].kernel = fitting.back();
      fitting.pop_back();
      by_launch_.push_back(call);
    }
    std::ranges::stable_sort(by_launch_, {},
                             [&](uint32_t call) { return calls_[call].kernel.correlation_id(); });
  }

  // A collective needs the work that was launched before it, and none that has overtaken it.
  void NoteProducers(Picos time, Kernel overtaking) {
    for (; next_launched_ < by_launch_.size(); ++next_launched_) {
      Call& call = calls_[by_launch_[next_launched_]];
      if (call.kernel.correlation_id() >= overtaking.correlation_id()) return;
      if (call.span.begin > time) call.producer = WorkDoneBy(time);
    }
  }

  uint32_t WorkDoneBy(Picos time) {
    const Picos worked_until = std::min(time, std::max(busy_until_, charged_until_));
    return writer_.NodeAt(std::max(worked_until, writer_.TimeOf(writer_.last())));
  }

  // With no markers, only the first core's runs are listed. The others' begin with them.
  void ListRuns() {
    if (names_launches_) return;
    const auto on = [&](size_t plane) -> std::span<const ProgramRun> {
      return std::ranges::equal_range(context_.runs.list, plane, {}, &ProgramRun::plane);
    };
    runs_ = on(plane_);
    borrows_runs_ = runs_.empty();
    if (borrows_runs_) runs_ = on(context_.model.units[0].plane);
  }

  void AddOp(const Label& label, Interval span, Kernel kernel) {
    if (span.end <= covered_until_ && label.is_framework_op) return;
    if (IsCover(label)) covered_until_ = std::max(covered_until_, span.end);
    const std::optional<WorkKind> kind = KindOfOp(label);
    if (!kind || !label.is_op || span.end <= now_) return;
    runs_on_thread_ = label.is_framework_op;
    if (next_moment_ < moments_.size() && moments_[next_moment_].time <= span.begin)
      PassMoments(span.begin);
    AdvanceTo(span.begin, span.begin);
    if (next_launched_ < by_launch_.size() && *kind == WorkKind::kCompute && kernel.NamesLaunch())
      NoteProducers(span.begin, kernel);
    if (!IsBusyAt(span.begin)) {
      LeaveWhatWasWaitedFor(span.begin, runs_on_thread_);
      Resume(span.begin, kernel, false);
    }
    const Running op{span.end, context_.numbers.Of(label.op, *kind)};
    // The op that began last has the time, as it has in a nest of them. Compute hides a copy.
    if (*kind == WorkKind::kCompute || running_.empty()) {
      running_.push_back(op);
    } else if (span.end > busy_until_) {
      running_.insert(running_.begin(), op);
    }
    busy_until_ = std::max(busy_until_, span.end);
  }

  // `next_op` is when the next op starts.
  void PassMoments(Picos next_op) {
    for (; next_moment_ < moments_.size() && moments_[next_moment_].time <= next_op;
         ++next_moment_) {
      const auto [time, kind, index] = moments_[next_moment_];
      AdvanceTo(time, next_op);
      if (kind == Moment::kProbe) {
        AnswerProbe(time, index);
      } else if (kind == Moment::kArrival) {
        Arrive(time, index);
      } else if (std::ranges::count(open_calls_, index) > 0) {
        Leave(time, index);
      }
    }
  }

  void AdvanceTo(Picos time, Picos next_op) {
    while (!running_.empty()) {
      const Running top = running_.back();
      const Picos until = std::min(top.end, time);
      writer_.Work(top.use, until - now_);
      now_ = std::max(now_, until);
      if (top.end > time) return;
      running_.pop_back();
    }
    if (time <= now_) return;
    const bool is_hosts = !names_launches_ && !IsInRun(now_) && !NextRunIsLaunched();
    // Only a framework that runs ops on its own thread is at work in the shortest pauses too.
    if ((is_hosts && runs_on_thread_) || time - now_ >= context_.grain.silence)
      ChargePause({now_, time}, next_op, is_hosts);
    now_ = time;
  }

  // Work may seem to begin just before the collective that it waited for has ended. With
  // `ends_late` that runs on a thread which closes its span only after it has woken the one that
  // waits, and which may then lose its core for a while.
  bool EndsBy(uint32_t call, Picos resumed, bool ends_late) const {
    constexpr Picos kTimeSlice = 8'000'000'000;
    const Picos pause = resumed - std::max(calls_[call].span.begin, busy_until_);
    const bool is_long = ends_late && pause >= context_.grain.silence;
    return calls_[call].span.end - resumed <=
           (is_long ? std::max(pause / 4, kTimeSlice) : std::max<Picos>(pause, 0) / 50);
  }

  void LeaveWhatWasWaitedFor(Picos resumed, bool ends_late) {
    for (size_t i = open_calls_.size(); i-- > 0;) {
      if (EndsBy(open_calls_[i], resumed, ends_late)) Leave(resumed, open_calls_[i]);
    }
  }

  bool IsInRun(Picos time) const { return time < run_until_; }
  bool NextRunIsLaunched() const { return !runs_.empty() && runs_[0].launch; }

  // `is_hosts` if no edge will say what the device paused for, so that it goes to the host's work.
  void ChargePause(Interval pause, Picos next_op, bool is_hosts) {
    // It waits for a collective if that ends before it goes on.
    Picos waiting_since = INT64_MAX;
    for (const uint32_t call : open_calls_) {
      if (EndsBy(call, next_op, runs_on_thread_))
        waiting_since = std::min(waiting_since, calls_[call].span.begin);
    }
    const bool waits = waiting_since != INT64_MAX;
    if (waits && !is_hosts) return;
    const auto charge = [&](const Piece& piece, Interval within) {
      const Interval part = Overlap(piece.span, within);
      writer_.Charge(piece, part);
      charged_until_ = part.end;
    };
    const auto charge_background = [&](Interval part) {
      Picos sum = 0;
      for (const Piece& piece :
           waits ? std::span<const Piece>() : PiecesIn(context_.host.background, part)) {
        charge(piece, part);
        sum += Overlap(piece.span, part).length();
      }
      return sum;
    };
    if (context_.host.pieces.empty()) {
      const Picos explained = charge_background(pause);
      if (is_hosts && !waits) writer_.Work(UseTable::kRoot, pause.length() - explained);
      return;
    }
    for (const Piece& piece : PiecesIn(context_.host.pieces, pause)) {
      const WorkKind kind = context_.uses[piece.use].kind;
      const bool is_known_work = kind == WorkKind::kInput || kind == WorkKind::kCompile ||
                                 kind == WorkKind::kGc || kind == WorkKind::kCheckpoint;
      if (piece.WaitsForDevice() || (!names_launches_ && IsInRun(pause.begin))) {
        charge_background(Overlap(piece.span, pause));
      } else if (is_hosts && (!waits || (is_known_work && piece.span.begin > waiting_since))) {
        if (waits && piece.span.begin >= pause.begin) LeaveWhatWasWaitedFor(piece.span.begin, true);
        charge(piece, pause);
      }
    }
  }

  // Work begins on a device that has none. Returns its node, if it gets one.
  uint32_t Resume(Picos time, Kernel kernel, bool needs_node) {
    std::optional<Picos> called;
    for (; !runs_.empty() && runs_[0].span.begin - SkewOf(runs_[0]) <= time;
         runs_ = runs_.subspan(1)) {
      run_until_ = std::max(run_until_, runs_[0].span.end - SkewOf(runs_[0]));
      if (runs_[0].launch) called = SpanOf(context_.model.trace, *runs_[0].launch).end;
    }
    const bool has_call = called || (names_launches_ && kernel.NamesLaunch());
    const bool follows_collective = hidden_end_ != kNoIndex && time - busy_until_ >= kLeastPause;
    const bool is_due =
        has_call && (needs_node || is_probed_ || time - last_launch_ >= context_.grain.node);
    if (!needs_node && !is_due && !follows_collective) return kNoIndex;
    const uint32_t node = writer_.Cut(time);
    if (follows_collective) writer_.Link(std::exchange(hidden_end_, kNoIndex), node);
    if (!has_call) return node;
    last_launch_ = time;
    is_probed_ = false;
    if (!called) kernels_.push_back(kernel);
    lane_.launches.push_back({node, std::min(called.value_or(time), time)});
    return node;
  }

  Picos SkewOf(const ProgramRun& run) const {
    constexpr Picos kMostSkew = 100'000'000;
    return borrows_runs_ ? std::min(run.span.length() / 10, kMostSkew) : 0;
  }

  void AnswerProbe(Picos time, uint32_t index) {
    is_probed_ = true;
    if (IsBusyAt(time) && context_.probes[index].only_if_idle) return;
    lane_.progress[index] = {WorkDoneBy(time), last_end_};
  }

  // It is on the lane if the lane has stopped for it, and else runs beside that.
  void Arrive(Picos time, uint32_t index) {
    const Call& call = calls_[index];
    uint32_t& node = lane_.calls[index].begin;
    if (!IsBusyAt(time)) LeaveWhatWasWaitedFor(time, false);
    open_calls_.push_back(index);
    const uint32_t before = last_ends_.try_emplace(call.kernel.stream, kNoIndex).first->second;
    const bool was_queued = before != kNoIndex && before != writer_.last() &&
                            time - writer_.TimeOf(before) < context_.grain.sample &&
                            (IsBusyAt(time) || writer_.TimeOf(before) > busy_until_);
    if (call.producer == kNoIndex && !was_queued && !IsBusyAt(time)) {
      node = Resume(time, call.kernel, true);
    } else {
      const bool needs_lane = call.producer == kNoIndex && !(was_queued && IsBusyAt(time));
      const uint32_t producer = needs_lane ? WorkDoneBy(time) : call.producer;
      node = writer_.AddOffLane(time);
      writer_.Link(producer, node);
    }
    if (was_queued || call.kernel.stream != nullptr) writer_.Link(before, node);
  }

  // A send holds the lane up only if it is all that the lane can be waiting for.
  void Leave(Picos time, uint32_t index) {
    std::erase(open_calls_, index);
    const Call& call = calls_[index];
    const bool waits_for_other =
        std::ranges::any_of(open_calls_, [&](uint32_t other) { return !calls_[other].is_send; }) ||
        (last_end_ != kNoIndex && time - writer_.TimeOf(last_end_) < context_.grain.sample);
    const bool is_aside = IsBusyAt(time) || (call.is_send && waits_for_other);
    const uint32_t node = is_aside ? writer_.AddOffLane(time) : writer_.Cut(time);
    last_ends_[call.kernel.stream] = lane_.calls[index].end = node;
    if (is_aside && call.is_send) return;
    if (is_aside) hidden_end_ = node;
    last_end_ = node;
  }

  // Kernels that are queued follow each other more closely than this.
  static constexpr Picos kLeastPause = 10'000'000;

  const DeviceContext& context_;
  const int32_t unit_;
  const size_t plane_;
  std::vector<LabelledTrack> tracks_;
  bool names_launches_ = false;       // Its kernels have correlation ids.
  std::span<const ProgramRun> runs_;  // Those that have not begun.
  bool borrows_runs_ = false;
  SpillVector<Call> calls_;
  SpillVector<uint32_t> by_launch_;  // Those that are kernels.
  SpillVector<Moment> moments_;

  LaneWriter writer_;
  DeviceLane lane_;
  Picos now_;
  Picos busy_until_;
  Picos charged_until_ = -kMaxPicos;
  Picos covered_until_ = -kMaxPicos;
  Picos run_until_ = -kMaxPicos;
  Picos last_launch_ = -kMaxPicos;
  bool is_probed_ = false;  // The host may have waited since the last launch that has an edge.
  bool runs_on_thread_ = false;
  size_t next_moment_ = 0;
  std::vector<Running> running_;
  std::vector<uint32_t> open_calls_;
  uint32_t last_end_ = kNoIndex;
  uint32_t hidden_end_ = kNoIndex;  // Of a collective that no later work is tied to yet.
  absl::flat_hash_map<const LabelledTrack*, uint32_t> last_ends_;  // By stream.
  size_t next_launched_ = 0;
  SpillVector<Kernel> kernels_;  // Beside the launches, if it names those.
};

}  // namespace

DeviceLane WriteDeviceLane(const DeviceContext& context, int32_t unit) {
  return DeviceSweep(context, unit).Write();
}

}  // namespace fleetprof
