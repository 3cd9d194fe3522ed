#include "watch/judge.h"

#include <algorithm>
#include <utility>

#include "model/numbers.h"

namespace fleetprof::watch {
namespace {

constexpr double kVerySlowFactor = 1.5;
// A lesser slowdown with no straggler must last, since neighbours on a machine cause brief ones.
constexpr int kMildWindows = 3;
constexpr double kMildLastsMs = 60'000;
constexpr int kCleanWindowsAfterSlow = 2;
constexpr int kCleanWindowsAfterStall = 3;
// A window that is to hold a whole stall, with steps on both sides.
constexpr double kLeastConfirmMs = 8000;
constexpr double kMostConfirmMs = 30'000;
// A longer pause is no habit of the job, and stalls that are further apart are not one trouble.
constexpr double kLongestHabitMs = 600'000;
constexpr double kLongestIntervalMs = 3'600'000;
constexpr size_t kMostKinds = 8;

bool Meet(const std::set<std::string>& a, const std::set<std::string>& b) {
  return std::ranges::any_of(a, [&](const std::string& each) { return b.contains(each); });
}

double WindowToHold(double stall_ms) {
  return std::clamp(3 * stall_ms, kLeastConfirmMs, kMostConfirmMs);
}

}  // namespace

Verdict Judge::Take(const Reading& reading) {
  verdict_ = {};
  ++memory_.windows;
  if (reading.gave_way) {
    // What the other profiler costs the job is not a stall.
    last_stepping_.reset();
    return {.state = State::kBusy};
  }
  if (reading.answered.empty()) {
    verdict_.state = State::kUnreachable;
    last_stepping_.reset();
    silent_since_unix_ms_.reset();
  } else {
    if (starting_since_unix_ms_ == 0 || (hosts_were_lost_ && LostHosts(reading).empty()))
      starting_since_unix_ms_ = reading.start_unix_ms;
    JudgeWork(reading);
    if (reading.HasSteps()) starting_since_unix_ms_.reset();
  }
  JudgeHosts(reading);
  const bool is_in_doubt = verdict_.confirm_ms || silent_since_unix_ms_ || slow_;
  if (verdict_.state == State::kHealthy && is_in_doubt) verdict_.state = State::kSuspect;
  if (verdict_.state != State::kUnreachable && !memory_.open.empty())
    verdict_.state = State::kTroubled;
  return std::move(verdict_);
}

void Judge::Name(std::string kind, const std::vector<std::string>& hosts) {
  memory_.open.back().kind = std::move(kind);
  memory_.open.back().hosts = {hosts.begin(), hosts.end()};
}

Usual* Judge::usual() {
  const auto found = memory_.usual.find(memory_.kind);
  return found == memory_.usual.end() ? nullptr : &found->second;
}

void Judge::JudgeWork(const Reading& reading) {
  const std::string seen_before = std::exchange(unknown_kind_, "");
  if (!reading.HasSteps()) {
    if (usual() != nullptr && !memory_.serves) return JudgeSilence(reading);
    verdict_.state = State::kIdle;
    return;
  }
  if (memory_.usual.contains(reading.kind)) return JudgeSteps(reading);
  // When steps grow too long for the window, something that repeats inside them is taken for them.
  if (usual() != nullptr && reading.is_inferred && seen_before != reading.kind) {
    unknown_kind_ = reading.kind;
    return Confirm(std::max(kLeastConfirmMs, reading.duration_ms));
  }
  BeginKind(reading);
}

// The first steps, or other work such as evaluation.
void Judge::BeginKind(const Reading& reading) {
  if (memory_.usual.size() == kMostKinds) {
    memory_.usual.erase(std::ranges::min_element(
        memory_.usual, {}, [](const auto& each) { return each.second.samples.size(); }));
  }
  memory_.kind = reading.kind;
  memory_.serves = reading.serves;
  memory_.usual[reading.kind].Learn(reading);
  verdict_.is_learnt = true;
  Recover(Trouble::kHang, reading.start_unix_ms);
  last_stepping_ = reading;
  silent_since_unix_ms_.reset();
  slow_.reset();
  unexplained_.reset();
}

void Judge::JudgeSilence(const Reading& reading) {
  if (Find(Trouble::kHang) != nullptr) return;
  // A job that starts loads and compiles for minutes.
  if (starting_since_unix_ms_ &&
      reading.end_unix_ms() - *starting_since_unix_ms_ < kLongestHabitMs) {
    silent_since_unix_ms_.reset();
    verdict_.state = State::kIdle;
    verdict_.note = "The job may still be starting.";
    return;
  }
  if (!silent_since_unix_ms_) return SuspectSilence(reading, reading.duration_ms);
  const double silent_ms = reading.end_unix_ms() - *silent_since_unix_ms_;
  if (silent_ms < 1.5 * memory_.longest_stall_ms) {
    verdict_.note = "The job has paused for this long before, and gone on.";
    return;
  }
  unexplained_.reset();
  slow_.reset();
  Raise({.trouble = Trouble::kHang, .lost_ms = silent_ms, .hosts = LostHosts(reading)}, reading,
        *silent_since_unix_ms_);
}

void Judge::SuspectSilence(const Reading& reading, double silent_ms) {
  if (!silent_since_unix_ms_) silent_since_unix_ms_ = reading.end_unix_ms() - silent_ms;
  Confirm(std::max(WindowToHold(memory_.longest_stall_ms), reading.duration_ms));
}

// The stall that the silence has turned out to be.
Onset Judge::EndSilence(const Reading& reading) {
  const double since_unix_ms = *std::exchange(silent_since_unix_ms_, std::nullopt);
  if (const std::optional<Gap>& gap = verdict_.gap)
    return {.trouble = Trouble::kStall, .lost_ms = gap->lost_ms, .steps = gap->steps};
  return {.trouble = Trouble::kStall, .lost_ms = reading.start_unix_ms - since_unix_ms};
}

void Judge::JudgeSteps(const Reading& reading) {
  const bool is_same_work = std::exchange(memory_.kind, reading.kind) == reading.kind;
  const bool has_restarted = last_stepping_ && HasRestarted(*last_stepping_, reading);
  if (last_stepping_) verdict_.gap = GapBetween(*last_stepping_, reading);
  last_stepping_ = reading;
  if (has_restarted) verdict_.note = "The count of steps went back: the job has restarted.";

  std::optional<Onset> earlier = std::exchange(unexplained_, std::nullopt);
  if (silent_since_unix_ms_) earlier = EndSilence(reading);
  if (has_restarted || !is_same_work) earlier.reset();
  if (Find(Trouble::kHang) != nullptr) {
    if (earlier) RememberStall(earlier->lost_ms, reading.start_unix_ms);
    return Recover(Trouble::kHang, reading.start_unix_ms);
  }
  const bool was_slow = Find(Trouble::kSlow) != nullptr;
  JudgePace(reading);
  // The long steps at either end of a slowdown are no stalls.
  const bool is_changing = usual()->IsSlowThroughout(reading) != was_slow;
  const bool is_warming_up = has_restarted || starting_since_unix_ms_;
  if (!verdict_.onset && !is_changing && !is_warming_up && !reading.serves)
    JudgeStalls(reading, std::move(earlier));

  if (!verdict_.onset && Find(Trouble::kStall) == nullptr &&
      reading.tail_ms > usual()->LeastStallMs(reading) / 2 + usual()->step_ms() &&
      reading.EndsInSilence()) {
    SuspectSilence(reading, reading.tail_ms);
  }
  if (!memory_.open.empty() || slow_ || verdict_.confirm_ms || !verdict_.recovered.empty()) return;
  usual()->Learn(reading);
  if (verdict_.gap) usual()->Learn(*verdict_.gap);
  verdict_.is_learnt = true;
}

void Judge::JudgePace(const Reading& reading) {
  const Usual& known = *usual();
  OpenAlert* const open = Find(Trouble::kSlow);
  if (!known.IsSlowOnAverage(reading)) {
    slow_.reset();
    if (open != nullptr && ++open->clean_windows >= kCleanWindowsAfterSlow)
      Recover(Trouble::kSlow, open->seen_unix_ms);
    return;
  }
  const SlowRun before = slow_.value_or(SlowRun{reading.start_unix_ms});
  const bool is_very_slow = reading.step_ms >= kVerySlowFactor * known.step_ms();
  slow_ = {before.since_unix_ms, before.windows + 1, known.NewStragglers(reading), is_very_slow};
  const bool same_straggler = Meet(slow_->stragglers, before.stragglers);
  if (open != nullptr) {
    open->seen_unix_ms = reading.end_unix_ms();
    open->clean_windows = 0;
    if (same_straggler && !Meet(slow_->stragglers, open->hosts))
      Raise({Trouble::kSlow}, reading, reading.start_unix_ms);
    return;
  }
  // A window in which the trouble begins would understate its cost.
  const bool is_plain = is_very_slow && !slow_->stragglers.empty() &&
                        reading.lengths.front() > (reading.step_ms + known.step_ms()) / 2;
  const bool is_confirmed = same_straggler || (is_very_slow && before.windows > 0);
  const bool has_lasted = slow_->windows >= kMildWindows &&
                          reading.end_unix_ms() - slow_->since_unix_ms >= kMildLastsMs;
  const bool is_throughout = known.IsSlowThroughout(reading);
  if (is_throughout && (is_plain || is_confirmed || has_lasted))
    return Raise({Trouble::kSlow}, reading, slow_->since_unix_ms);
  if (Find(Trouble::kStall) != nullptr && !is_throughout) return;
  // Pauses that are too short to be stalls, and too many to be chance.
  if (!is_throughout && ((is_very_slow && before.was_very_slow) || has_lasted)) {
    const double steps = static_cast<double>(reading.lengths.size());
    return Raise({Trouble::kStall, (reading.step_ms - known.step_ms()) * steps, steps, true},
                 reading, slow_->since_unix_ms);
  }
  if (before.windows == 0 && (is_very_slow || !slow_->stragglers.empty())) Confirm(0);
}

void Judge::JudgeStalls(const Reading& reading, std::optional<Onset> earlier) {
  const Usual& known = *usual();
  const double steps = static_cast<double>(reading.lengths.size());
  const double inside_ms = known.StallInStep(reading);
  const bool has_new_kind = known.HasNewStallKind(reading);
  const double gap_ms = verdict_.gap ? known.StallIn(*verdict_.gap, reading) : 0;
  if (earlier && earlier->lost_ms < known.LeastStallMs(reading)) earlier.reset();
  std::optional<Onset> stall = earlier;
  if (inside_ms > 0 || has_new_kind) {
    stall = {Trouble::kStall, inside_ms, steps, true};
  } else if (!stall && gap_ms > 0) {
    stall = {Trouble::kStall, gap_ms, verdict_.gap->steps};
  } else if (const double ends_ms = known.StallAtEnds(reading); !stall && ends_ms > 0) {
    stall = {Trouble::kStall, ends_ms, steps};
  }

  OpenAlert* const open = Find(Trouble::kStall);
  if (open != nullptr && !stall && !known.IsSlowOnAverage(reading)) {
    // Checkpoints that come every half hour are one trouble.
    if (++open->clean_windows >= kCleanWindowsAfterStall &&
        reading.end_unix_ms() - open->seen_unix_ms > 2 * memory_.stall_interval_ms)
      Recover(Trouble::kStall, open->seen_unix_ms);
    return;
  }
  if (open != nullptr) {
    RememberStall(stall && stall->is_inside ? stall->lost_ms : 0, reading.end_unix_ms());
    open->seen_unix_ms = reading.end_unix_ms();
    open->clean_windows = 0;
    if (has_new_kind && open->kind == "checkpoint" && reading.stall_kind == "compilation")
      Raise(*stall, reading, reading.start_unix_ms);
    return;
  }
  if (!stall) return;
  // Steps that are still long at the window's end may be the start of a slowdown.
  const bool is_over =
      has_new_kind || reading.lengths.back() < Median(reading.lengths) + inside_ms / 2;
  if (earlier || (stall->is_inside && is_over)) {
    RememberStall(stall->lost_ms, reading.end_unix_ms());
    verdict_.confirm_ms.reset();
    return Raise(*stall, reading, reading.start_unix_ms);
  }
  unexplained_ = {Trouble::kStall, stall->lost_ms, stall->steps};
  Confirm(WindowToHold(stall->lost_ms));
}

void Judge::RememberStall(double lost_ms, double unix_ms) {
  if (lost_ms <= kLongestHabitMs)
    memory_.longest_stall_ms = std::max(memory_.longest_stall_ms, lost_ms);
  const double interval_ms = unix_ms - std::exchange(memory_.last_stall_unix_ms, unix_ms);
  memory_.stall_interval_ms =
      interval_ms > kLongestIntervalMs ? 0 : std::max(interval_ms, memory_.stall_interval_ms / 2);
}

// Hosts that come back under other names have moved, and are not lost.
std::set<std::string> Judge::LostHosts(const Reading& reading) const {
  std::set<std::string> lost;
  if (reading.answered.size() >= memory_.hosts.size()) return lost;
  std::ranges::set_difference(memory_.hosts, reading.answered, std::inserter(lost, lost.end()));
  return lost;
}

void Judge::JudgeHosts(const Reading& reading) {
  std::set<std::string> lost = LostHosts(reading);
  const bool were_lost = std::exchange(hosts_were_lost_, !lost.empty());
  if (lost.empty()) {
    memory_.hosts = reading.answered;
    return Recover(Trouble::kLostHosts, reading.start_unix_ms);
  }
  const OpenAlert* const open = Find(Trouble::kLostHosts);
  if (open != nullptr && std::ranges::includes(open->hosts, lost)) return;
  if (!were_lost) return Confirm(0);
  // A hang's alert names them, and a window has room for one alert.
  if (silent_since_unix_ms_ || verdict_.onset) return;
  Raise({.trouble = Trouble::kLostHosts, .hosts = std::move(lost)}, reading, reading.start_unix_ms);
}

OpenAlert* Judge::Find(Trouble trouble) {
  const auto found = std::ranges::find(memory_.open, trouble, &OpenAlert::trouble);
  return found == memory_.open.end() ? nullptr : &*found;
}

// It takes the place of an open alert of its kind, which then has no recovery of its own.
void Judge::Raise(Onset onset, const Reading& reading, double since_unix_ms) {
  std::erase_if(memory_.open, [&](const OpenAlert& each) { return each.trouble == onset.trouble; });
  memory_.open.push_back({.trouble = onset.trouble,
                          .hosts = onset.hosts,
                          .window = memory_.windows,
                          .since_unix_ms = since_unix_ms,
                          .seen_unix_ms = reading.end_unix_ms()});
  verdict_.onset = std::move(onset);
}

void Judge::Recover(Trouble trouble, double ended_unix_ms) {
  const OpenAlert* const open = Find(trouble);
  if (open == nullptr) return;
  verdict_.recovered.push_back({*open, ended_unix_ms - open->since_unix_ms});
  memory_.open.erase(memory_.open.begin() + (open - memory_.open.data()));
}

void Judge::Confirm(double least_ms) {
  verdict_.confirm_ms = std::max(verdict_.confirm_ms.value_or(0), least_ms);
}

}  // namespace fleetprof::watch
