#include "run/recording.h"

#include <fmt/core.h>

#include <filesystem>
#include <thread>

#include "base/parallel.h"
#include "base/small_file.h"
#include "base/this_machine.h"
#include "base/time.h"
#include "store/schemes/store_for.h"

namespace fleetprof::run {
namespace {

using namespace std::chrono_literals;
using Report = proto::RankReport;

// The job keeps the other cores.
constexpr size_t kPackedAtOnce = 4;
// A process polls even while it writes a trace, and while Python is blocked.
constexpr auto kLongestSilence = 15s;

struct Verdict {
  Report::Outcome outcome = Report::WHOLE;
  std::string problem;
};

constexpr const char* kEndedProblem = "the process ended before it wrote its trace";
constexpr const char* kDroppedProblem =
    "PyTorch dropped the trace, as it does when the job starts its own profiler";

bool Exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::string Span(Clock::duration span) {
  return FormatMilliseconds(std::chrono::duration<double, std::milli>(span).count());
}

// Kineto reports nothing, so its progress is read from its polls and its files. It opens FILE.tmp
// when it begins to warm up, and renames that when the trace is whole. Nothing while it may
// deliver.
std::optional<Verdict> Judge(const WindowPlan& plan, const std::optional<Poller>& poller,
                             const std::string& file) {
  const Clock::time_point now = Clock::now();
  const bool began = Exists(file + ".tmp");
  if (Exists(file)) return Verdict();
  if (!poller) return Verdict{Report::FAULTY, kEndedProblem};
  const Verdict busy{Report::BUSY, "a profiler was already running in the process"};
  const Verdict silent{Report::FAULTY, "the process does not respond: it may be stopped"};
  if (!poller->took_offer) {
    if (now < poller->offer_ends) return std::nullopt;
    return !poller->is_free && now - poller->last_poll < 2 * kPollInterval ? busy : silent;
  }
  if (now - poller->last_poll > kLongestSilence) return silent;
  if (poller->last_poll > plan.start + kPollInterval && (poller->is_free || !began)) {
    if (began) return Verdict{Report::FAULTY, kDroppedProblem};
    return poller->is_free ? Verdict{Report::FAULTY, "PyTorch did not start the trace"} : busy;
  }
  if (now < plan.give_up) return std::nullopt;
  return Verdict{Report::FAULTY,
                 fmt::format("its trace was not written within {} of the window's end",
                             Span(plan.give_up - plan.stop))};
}

// What a whole file says of its own window.
Verdict JudgeTrace(const WindowPlan& plan, const PackedTrace& trace) {
  constexpr auto kNotablyLate = 100ms;
  if (trace.is_idle)
    return {Report::IDLE, "nothing ran in the process during the window: it was idle, or hung"};
  if (plan.start - plan.wanted_start > kNotablyLate) {
    return {Report::FAULTY,
            fmt::format("the window opened {} late, since the request gave too little notice",
                        Span(plan.start - plan.wanted_start))};
  }
  if (!trace.start_ns || !trace.stop_ns) return {};
  const Clock::time_point start(std::chrono::nanoseconds(*trace.start_ns));
  const Clock::time_point stop(std::chrono::nanoseconds(*trace.stop_ns));
  if (start - plan.start > kNotablyLate) {
    return {Report::FAULTY, fmt::format("its trace began {} late: give fleetprof run a longer "
                                        "--warm-up",
                                        Span(start - plan.start))};
  }
  if (stop < plan.stop - (plan.stop - plan.start) / 10) {
    return {Report::FAULTY,
            fmt::format("its trace ended {} early, as it does when the GPU's buffer "
                        "is full: raise the option gpu_buffer_mb",
                        Span(plan.stop - stop))};
  }
  return {};
}

absl::StatusOr<PackedTrace> PackFile(const std::string& path, const std::optional<Place>& place) {
  FP_ASSIGN_OR_RETURN(const Location file, Location::Parse(path));
  FP_ASSIGN_OR_RETURN(const auto reader, StoreFor(file).Open(file));
  return PackTrace(*reader, place, MachineName());
}

class Recording {
 public:
  Recording(const WindowPlan& plan, Roster& roster, std::string folder,
            const std::function<bool()>& abandoned)
      : plan_(plan), roster_(roster), folder_(std::move(folder)), abandoned_(abandoned) {}

  std::vector<RecordedRank> Run() {
    const std::vector<Poller> pollers = roster_.Pollers();
    std::vector<TorchProcess> processes;
    for (const Poller& poller : pollers) {
      processes.push_back(poller.process);
      processes.back().role = RoleOf(ThreadNamesOf(poller.identity.pid));
    }
    const std::vector<ChosenRank> chosen =
        ChooseRanks(processes, RankVariablesIn(ReadSmallFile("/proc/self/environ")));
    std::vector<RecordedRank> ranks(chosen.size());
    ConcurrentFor(chosen.size(), chosen.size(), [&](size_t i) {
      const auto& [process, place] = chosen[i];
      RecordedRank& rank = ranks[i];
      Verdict verdict{Report::FAULTY, "the process has ended, or has yet to import PyTorch"};
      if (process) {
        verdict = Take(pollers[*process], place, rank);
        rank.report.set_process(
            fmt::format("{}_{}", MachineName(), pollers[*process].identity.pid));
      }
      rank.report.set_number(rank.trace.rank.value_or(place ? place->rank : -1));
      rank.report.set_outcome(verdict.outcome);
      rank.report.set_problem(verdict.problem);
    });
    return ranks;
  }

 private:
  Verdict Take(const Poller& poller, const std::optional<Place>& place, RecordedRank& rank) {
    // Kineto adds its own id to the name, and that need not be unique across containers.
    const std::string stem = fmt::format("{}/{}", folder_, poller.identity.pid);
    const std::string file = fmt::format("{}_{}.json", stem, poller.process.pids[0]);
    roster_.Offer(poller, fmt::format("{}ACTIVITIES_LOG_FILE={}.json\n", plan_.settings, stem),
                  plan_.warm_from);
    std::optional<Verdict> verdict;
    while (!(verdict = Judge(plan_, roster_.Refreshed(poller), file))) {
      if (abandoned_()) roster_.WithdrawOffers();
      std::this_thread::sleep_for(50ms);
    }
    if (verdict->problem == kDroppedProblem) {
      // A process on its way out drops its trace too.
      std::this_thread::sleep_for(kPollInterval);
      if (!poller.identity.IsRunning()) verdict->problem = kEndedProblem;
    }
    rank.ended_recording = verdict->problem == kEndedProblem && Exists(file + ".tmp");
    if (verdict->outcome != Report::WHOLE || abandoned_()) return *verdict;

    const std::lock_guard turn(packing_);
    absl::StatusOr<PackedTrace> packed = PackFile(file, place);
    if (!packed.ok()) return {Report::FAULTY, MessageOf(packed.status())};
    rank.trace = *std::move(packed);
    if (rank.trace.is_idle) rank.trace.gzip.clear();
    return JudgeTrace(plan_, rank.trace);
  }

  const WindowPlan& plan_;
  Roster& roster_;
  const std::string folder_;
  const std::function<bool()>& abandoned_;
  Slots packing_{kPackedAtOnce};
};

}  // namespace

absl::StatusOr<std::vector<RecordedRank>> Record(const WindowPlan& plan, Roster& roster,
                                                 const std::string& folder,
                                                 const std::function<bool()>& abandoned) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return ErrnoError("cannot make " + folder, error.value());
  std::vector<RecordedRank> ranks = Recording(plan, roster, folder, abandoned).Run();
  std::filesystem::remove_all(folder, error);
  return ranks;
}

}  // namespace fleetprof::run
