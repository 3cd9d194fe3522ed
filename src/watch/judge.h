// Decides, window by window, when a trouble begins and ends. docs/watch.md has the rules.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "watch/usual.h"

namespace fleetprof::watch {

enum class Trouble { kSlow, kStall, kHang, kLostHosts };

enum class State { kHealthy, kSuspect, kTroubled, kBusy, kIdle, kUnreachable };
inline constexpr std::string_view kStateNames[] = {"healthy", "suspect", "troubled",
                                                   "busy",    "idle",    "unreachable"};
inline std::string_view NameOf(State state) { return kStateNames[static_cast<size_t>(state)]; }

// A trouble that has had its alert, and not yet its recovery.
struct OpenAlert {
  Trouble trouble = Trouble::kSlow;
  std::string kind;  // Of its finding.
  std::set<std::string> hosts;
  int64_t window = 0;
  double since_unix_ms = 0;
  double seen_unix_ms = 0;  // When it last showed.
  int clean_windows = 0;    // Since then.
};

// All that outlives the process.
struct Memory {
  int64_t windows = 0;
  std::map<std::string, Usual> usual;  // By the steps' name.
  std::string kind;                    // Of the latest steps.
  bool serves = false;
  std::set<std::string> hosts;  // Those that are expected to answer.
  std::vector<OpenAlert> open;
  // Of stalls that ended by themselves.
  double longest_stall_ms = 0;
  double last_stall_unix_ms = 0;
  double stall_interval_ms = 0;
};

// A trouble that has just begun, and what was measured of it.
struct Onset {
  Trouble trouble;
  double lost_ms = 0;           // For a stall or a hang, at least.
  double steps = 0;             // In which a stall lost that.
  bool is_inside = false;       // The latest window holds the whole stall.
  std::set<std::string> hosts;  // Those that no longer answer.
};

struct Recovery {
  OpenAlert alert;
  double lasted_ms;
};

struct Verdict {
  State state = State::kHealthy;
  std::optional<Onset> onset;
  std::vector<Recovery> recovered;
  bool is_learnt = false;  // It counts towards what is usual.
  std::optional<Gap> gap;
  // If set, the next window decides: it should open at once, and last at least this long.
  std::optional<double> confirm_ms;
  std::string note;
};

class Judge {
 public:
  explicit Judge(Memory memory = {}) : memory_(std::move(memory)) {}

  // An onset opens an alert, to which Name must then give its finding's kind and hosts.
  Verdict Take(const Reading& reading);
  void Name(std::string kind, const std::vector<std::string>& hosts);

  const Memory& memory() const { return memory_; }
  // For the latest kind of step. Null until there has been one.
  Usual* usual();

 private:
  // Windows in a row that were slow.
  struct SlowRun {
    double since_unix_ms;
    int windows = 0;
    std::set<std::string> stragglers;  // In the last of them.
    bool was_very_slow = false;
  };

  void JudgeWork(const Reading& reading);
  void JudgeSilence(const Reading& reading);
  void JudgeSteps(const Reading& reading);
  void JudgePace(const Reading& reading);
  void JudgeStalls(const Reading& reading, std::optional<Onset> earlier);
  void JudgeHosts(const Reading& reading);
  void BeginKind(const Reading& reading);
  void SuspectSilence(const Reading& reading, double silent_ms);
  Onset EndSilence(const Reading& reading);
  void RememberStall(double lost_ms, double unix_ms);

  OpenAlert* Find(Trouble trouble);
  void Raise(Onset onset, const Reading& reading, double since_unix_ms);
  void Recover(Trouble trouble, double ended_unix_ms);
  void Confirm(double least_ms);
  std::set<std::string> LostHosts(const Reading& reading) const;

  Memory memory_;
  Verdict verdict_;  // On the window at hand.
  std::optional<Reading> last_stepping_;
  std::optional<double> silent_since_unix_ms_;
  std::optional<SlowRun> slow_;
  std::optional<Onset> unexplained_;  // A stall whose cause the next window may show.
  bool hosts_were_lost_ = false;
  // From when hosts appear until their first steps. Zero stands for the next window's start.
  std::optional<double> starting_since_unix_ms_ = 0;
  std::string unknown_kind_;  // Of inferred steps in the last window.
};

}  // namespace fleetprof::watch
