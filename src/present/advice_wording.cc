#include "present/advice_wording.h"
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include "base/text.h"
#include "base/time.h"
#include "present/waste_wording.h"

namespace fleetprof {
namespace {

struct KindWords {
  std::string_view kind;  // Of the finding.
  std::string_view table;
  std::string_view what;  // The subject of a sentence.
  std::string_view remedy;
};

// Beside `WorkKind`.
constexpr KindWords kKindWords[] = {
    {"op", "hlo_ops", "compute", ""},
    {"collectives", "collectives", "communication that no compute hides",
     "overlap it with compute, or send less"},
    {"input", "host_time", "waiting for input", "prefetch, or load in parallel"},
    {"device_to_device", "transfers", "moving data between devices",
     "overlap it with compute, or move less"},
    {"copies", "transfers", "copying that no compute hides",
     "start the copies earlier, or copy less"},
    {"compilation", "compilations", "compilation",
     "capture after the warm-up, or keep shapes from changing"},
    {"gc", "host_time", "Python's garbage collector",
     "call gc.freeze() after the set-up, or collect in the same step on all hosts"},
    {"checkpoint", "host_time", "saving checkpoints", "save in the background, or less often"},
    {"idle", "host_time", "launch overhead",
     "launch fewer and larger ops, with a compiler or CUDA graphs"},
    {"idle", "host_time", "the host's own code",
     "shorten it, or move it off the thread that runs the steps"},
    {"idle", "host_time", "host code that no span covers", ""},
    {"idle", "device_gaps", "idling with the next op launched",
     "the device waits for another, or runs work that the trace lacks"}};

const KindWords& WordsOf(WorkKind kind) { return kKindWords[static_cast<size_t>(kind)]; }

std::string Capitalised(std::string_view text) {
  return static_cast<char>(std::toupper(text[0])) + std::string(text.substr(1));
}

std::vector<std::string> NamesOf(std::span<const size_t> hosts, const Job& job) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const size_t host : hosts) names.push_back(job.hosts[host].name);
  return names;
}

std::string HowToSeeUntraced(const Job& job) {
  return fmt::format("only the Python tracer would tell what runs there: {}",
                     job.hosts[0].how_to_trace_python);
}

std::string NameOfCause(const NamedUse& cause) {
  return cause.inner.empty() ? cause.name : fmt::format("{} (in {})", cause.name, cause.inner);
}

// "load_batch", or else what kind of work it is.
std::string Subject(const NamedUse& cause) {
  return cause.name.empty() ? std::string(WordsOf(cause.kind).what) : NameOfCause(cause);
}

class Writer {
 public:
  Writer(const Advice& advice, const Summary& summary, const Job& job)
      : advice_(advice),
        cause_(advice.cause),
        summary_(summary),
        job_(job),
        names_(NamesOf(advice.hosts, job)) {}

  Finding Write() const {
    Finding finding = Word();
    finding.cost_ms = advice_.gain_ms;
    finding.share = std::min(advice_.gain_ms / advice_.step_ms, 1.0);
    finding.hosts = names_;
    finding.example = advice_.example;
    if (finding.cause.empty()) finding.cause = cause_.name;
    for (const Fix& fix : advice_.fixes) finding.fixes.push_back(ToString(fix));
    return finding;
  }

 private:
  Finding Word() const {
    const auto finding = [](std::string_view kind, std::string_view table,
                            const std::string& text) {
      return Finding{.kind = std::string(kind), .text = text + ".", .table = std::string(table)};
    };
    switch (advice_.kind) {
      case Advice::Kind::kStraggler:
        return finding("straggler", "stragglers", AboutStragglers());
      case Advice::Kind::kOccasionalStraggler:
        return finding("occasional_straggler", "stragglers",
                       fmt::format("{} {} late in {:.0f}% of the steps, which costs {}{}",
                                   ListOfHosts(names_), names_.size() > 1 ? "are" : "is",
                                   100.0 * static_cast<double>(advice_.steps_affected) /
                                       static_cast<double>(advice_.steps),
                                   Cost(), Because()));
      case Advice::Kind::kImbalance:
        return finding(
            "imbalance", "critical_path",
            fmt::format("The pipeline's stages are uneven, which costs {}: the stage on {} "
                        "computes for {} a step, and the mean stage for {}; move layers off it",
                        Cost(), ListOfHosts(names_), FormatMilliseconds(advice_.own_ms),
                        FormatMilliseconds(advice_.usual_ms)));
      case Advice::Kind::kMovingLateness:
        return finding(
            "moving_lateness", "stragglers",
            fmt::format("Waiting for whichever {} is slowest in a step costs {}, and none always "
                        "is: {} varies, so look for uneven batches or shared cores{}",
                        job_.hosts.size() > 1 ? "host" : "device", Cost(), Subject(cause_),
                        HintIfUntraced()));
      case Advice::Kind::kSync:
        return finding(
            "sync", "host_time",
            fmt::format("Reading a result in each step costs {}: {} stops dispatch, so the devices "
                        "idle during {}; read it some steps later, or less often{}",
                        Cost(), job_.hosts[advice_.hosts[0]].graph.longest_read, Subject(cause_),
                        HintIfUntraced()));
      case Advice::Kind::kOp:
        return finding("op", "roofline",
                       fmt::format("{} runs at {:.0f}% of its roofline, which costs up to {}",
                                   cause_.name, 100 * advice_.usual_ms / advice_.own_ms, Cost()));
      case Advice::Kind::kWaste:
        return AboutWaste();
      case Advice::Kind::kSlowSteps:
        return finding("slow_steps", "steps",
                       fmt::format("{} of {} {} far longer than the usual {}, which costs {}: step "
                                   "{} takes {}, with more time in {}{}{}",
                                   advice_.steps_affected, CountOf(advice_.steps, "step"),
                                   advice_.steps_affected == 1 ? "is" : "are",
                                   FormatMilliseconds(advice_.usual_ms), Cost(),
                                   advice_.slowest_step, FormatMilliseconds(advice_.own_ms),
                                   Subject(cause_), Where(), HintIfUntraced()));
      case Advice::Kind::kTime:
        break;
    }
    return finding(WordsOf(cause_.kind).kind, WordsOf(cause_.kind).table, AboutTime());
  }

  Finding AboutWaste() const {
    const Waste::Kind kind = advice_.fixes[0].waste;
    const WasteTotal& total = job_.hosts[advice_.hosts[0]].ops.waste.at(kind);
    const LikeOps& most = total.foremost;
    return {.kind = "waste",
            .text = fmt::format(
                "{}{} costs up to {}, {} in {}{}{} ({}): {}.", WordsOf(kind).what, Where(), Cost(),
                most.self_ms >= total.saved_ms / 2 ? "most of it" : "first of all",
                most.layer.empty() ? most.title : EndOfLayer(most.layer),
                most.source.empty() ? "" : " at ", most.source, total.detail, WordsOf(kind).remedy),
            .table = "waste",
            .cause = most.op};
  }

  // Empty unless the trace tells why the function that compiles longest does so again.
  std::string AboutRecompilation() const {
    const std::vector<Compilation>& all = job_.hosts[advice_.hosts[0]].compilations;
    if (all.empty()) return {};
    const std::string& function = std::ranges::max_element(all, {}, [](const Compilation& each) {
                                    return each.span.length();
                                  })->function;
    const auto told = std::ranges::find_if(all, [&](const Compilation& each) {
      return each.function == function && !each.change.empty();
    });
    if (told == all.end()) return {};
    return fmt::format("{} is compiled again because {}; pad that to one shape",
                       function.empty() ? "a function" : function, told->change);
  }

  std::string Cost() const {
    return fmt::format("{} {} ({:.0f}% of {}){}", FormatMilliseconds(advice_.gain_ms),
                       summary_.step_count > 0 ? "a step" : "of the capture",
                       100 * advice_.gain_ms / advice_.step_ms, FormatMilliseconds(advice_.step_ms),
                       advice_.is_masked ? " once the rest is fixed" : "");
  }

  std::string Where() const {
    return names_.size() < job_.hosts.size() ? " on " + ListOfHosts(names_) : "";
  }

  std::string HintIfUntraced() const {
    return cause_.kind == WorkKind::kUntraced ? "; " + HowToSeeUntraced(job_) : "";
  }

  std::string Because() const {
    if (cause_.kind == WorkKind::kUntraced)
      return ", in code that no span covers" + HintIfUntraced();
    const bool is_spread = cause_.kind == WorkKind::kLaunch && cause_.time < advice_.gain_ms / 2;
    if (is_spread)
      return fmt::format(": it is slower to launch its ops, most of all {}", Subject(cause_));
    const bool hides_peers =
        cause_.kind == WorkKind::kInput && job_.hosts[advice_.hosts[0]].graph.has_unseen_producer;
    return fmt::format(
        ": {} takes {} longer there{}", Subject(cause_), FormatMilliseconds(cause_.time),
        hides_peers
            ? "; the trace lacks the loaders' workers, so the other hosts' may be nearly as slow"
            : "");
  }

  std::string AboutStragglers() const {
    const auto first = std::ranges::find(summary_.stragglers, names_[0], &Straggler::host);
    const bool names_devices = names_.size() == 1 && !first->devices.empty();
    const std::string who =
        names_devices ? fmt::format("{} of {}", fmt::join(first->devices, ", "), names_[0])
                      : ListOfHosts(names_);
    const bool are_several = names_.size() > 1 || first->devices.size() > 1;
    return fmt::format("{} {} the job up by {}{}{}", who, are_several ? "hold" : "holds", Cost(),
                       Because(),
                       names_.size() > 1 ? ". They are about as slow as each other, so look for a "
                                           "slice, rack or machine that they share"
                                         : "");
  }

  // Empty unless launching stalls once, for far longer than any number of ops explains.
  std::string AboutSetUp() const {
    constexpr double kSlowestLaunchMs = 10;
    uint64_t ops = 0;
    for (const auto& [op, time] : job_.hosts[advice_.hosts[0]].self_times.ops) ops += time.count;
    const double ms = advice_.gain_ms * static_cast<double>(advice_.steps);
    if (advice_.steps_affected > 1 || ops == 0 || ms < kSlowestLaunchMs * static_cast<double>(ops))
      return {};
    return fmt::format(
        "that is too long for {}; first calls set up the driver and libraries, so capture after "
        "the warm-up",
        CountOf(ops, "op"));
  }

  // `is_most` tells whether the named cause has most of the time.
  std::string Remedy(bool is_most) const {
    std::string usual(WordsOf(cause_.kind).remedy);
    const auto is_unaligned = [](const HostRow& host) { return !host.clock.offset; };
    switch (cause_.kind) {
      case WorkKind::kUntraced:
        return HowToSeeUntraced(job_);
      case WorkKind::kCompile:
        if (std::string why = AboutRecompilation(); !why.empty()) return why;
        break;
      case WorkKind::kLaunch:
        if (std::string why = AboutSetUp(); !why.empty()) return why;
        if (is_most && Contains(cause_.name, "GraphLaunch"))
          return "that is a graph already, so fuse its kernels into fewer";
        break;
      case WorkKind::kInput:
        // Without steps, a loop that its loader starves looks like a server with nothing to do.
        if (summary_.step_count == 0)
          return usual + "; if this is a server that waits for requests, capture it under load";
        break;
      case WorkKind::kCollective:
        if (!summary_.devices_judged || summary_.world.missing() > 0 ||
            std::ranges::any_of(summary_.hosts, is_unaligned))
          return "that may include waiting for devices that were not compared, so capture all "
                 "hosts at once";
        break;
      default:
        break;
    }
    return usual;
  }

  std::string AboutTime() const {
    const KindWords& words = WordsOf(cause_.kind);
    const bool is_span = cause_.kind == WorkKind::kHostCode;
    const bool is_most = !is_span && !cause_.name.empty() && cause_.time >= advice_.gain_ms / 2 &&
                         cause_.name != "_xla_gc_callback";
    const bool is_occasional =
        advice_.steps >= kFewestStepsToJudge && 2 * advice_.steps_affected <= advice_.steps;
    std::string remedy = Remedy(is_most);
    if (const std::optional<double> alone = advice_.first_alone_ms) {
      remedy += fmt::format(
          ". The others wait for {}{}, {} fixing it alone would gain {}", names_[0],
          is_most || is_span || cause_.name.empty() ? "" : ", longest in " + NameOfCause(cause_),
          *alone < kLeastGain * advice_.step_ms ? "but it is not much slower:" : "and",
          *alone < advice_.step_ms / 1000 ? "nothing" : FormatMilliseconds(*alone));
    }
    return fmt::format(
        "{}{} costs {}{}{}: {}",
        is_span ? "Host time in " + NameOfCause(cause_) : Capitalised(words.what), Where(), Cost(),
        is_occasional
            ? fmt::format(", in {} of {}", advice_.steps_affected, CountOf(advice_.steps, "step"))
            : "",
        is_most ? ", most of it in " + NameOfCause(cause_) : "", remedy);
  }

  const Advice& advice_;
  const NamedUse& cause_;
  const Summary& summary_;
  const Job& job_;
  const std::vector<std::string> names_;
};

}  // namespace

Finding FindingOf(const Advice& advice, const Summary& summary, const Job& job) {
  return Writer(advice, summary, job).Write();
}

Finding FindingOf(const Hang& hang, const Job& job) {
  const double silent_ms = ToMs(hang.silence.end - hang.silence.begin);
  Finding finding{.kind = "hang",
                  .cost_ms = silent_ms,
                  .share = silent_ms / ToMs(hang.silence.end),
                  .table = "steps",
                  .hosts = NamesOf(hang.behind, job),
                  .example = hang.silence};
  const auto has_steps = [](const HostSummary& host) { return !host.steps.list.empty(); };
  const HostSummary& host =
      hang.behind.empty() ? *std::ranges::find_if(job.hosts, has_steps) : job.hosts[hang.behind[0]];
  const LastActivity& last = host.last;
  finding.cause = last.span;
  const std::string span =
      last.span.empty()
          ? "; " + HowToSeeUntraced(job)
          : fmt::format(last.is_in_span ? fmt::runtime(", and it is still in {}")
                                        : fmt::runtime(", and its last recorded span {}"),
                        last.span);
  finding.text = fmt::format(
      "The job stops {} into the capture, and nothing runs in the last {}: {} last step is {}{}.",
      FormatMilliseconds(ToMs(hang.silence.begin)), FormatMilliseconds(silent_ms),
      hang.behind.empty() ? "it hung, or has finished. No host fell behind the others; the"
                          : fmt::format("it hangs waiting for {}, which fell behind. {}'s",
                                        ListOfHosts(finding.hosts), host.name),
      last.marked_step.value_or(host.steps.list.back().number), span);
  return finding;
}

Finding FindingOf(const Advice& cause, const StepExplanation& steps, const Job& job) {
  const WorkKind kind = cause.cause.kind;
  const KindWords& words = WordsOf(kind);
  const std::vector<std::string> names = NamesOf(cause.hosts, job);
  const std::string who = names.size() > 2 && names.size() == job.hosts.size()
                              ? fmt::format("All {}", CountOf(names.size(), "host"))
                              : ListOfHosts(names);
  const bool is_plain =
      kind == WorkKind::kCompute || kind == WorkKind::kHostCode || cause.cause.name.empty();
  return {
      .kind = std::string(words.kind == "idle" || words.kind == "op" ? "slow_steps" : words.kind),
      .text = fmt::format("{} {} {} more than in a typical step on {}{}{}.", who,
                          names.size() > 1 ? "spend" : "spends", FormatMilliseconds(cause.gain_ms),
                          is_plain ? Subject(cause.cause)
                                   : fmt::format("{}, in {}", words.what, Subject(cause.cause)),
                          kind == WorkKind::kUntraced ? "; " : "",
                          kind == WorkKind::kUntraced ? HowToSeeUntraced(job) : ""),
      .cost_ms = cause.gain_ms,
      .share = cause.gain_ms / steps.step_ms,
      .table = "critical_path",
      .hosts = names,
      .example = cause.example,
      .cause = cause.cause.name};
}

std::optional<Finding> FindingOfFailedAllocation(const Job& job) {
  Finding finding{.kind = "out_of_memory", .table = "memory_use"};
  const MemoryOutline::Failure* first = nullptr;
  uint64_t failures = 0;
  for (size_t h = 0; h < job.hosts.size(); ++h) {
    const MemoryOutline& memory = job.hosts[h].memory;
    if (!memory.first_failure) continue;
    failures += memory.failures;
    finding.hosts.push_back(job.hosts[h].name);
    const Moment at = job.clocks[h].MomentOf(memory.first_failure->at);
    if (first != nullptr && at.begin >= finding.example->begin) continue;
    std::swap(finding.hosts.front(), finding.hosts.back());
    first = &*memory.first_failure;
    finding.example = at;
  }
  if (first == nullptr) return std::nullopt;
  finding.cause = first->op;
  finding.text = fmt::format(
      "{} of {} ran out of memory: {} could not allocate {}{}{}{}{}.", first->allocator,
      finding.hosts[0], first->op.empty() ? "it" : EndOfLayer(first->op),
      first->bytes ? FormatBytes(*first->bytes) : "a block", first->source.empty() ? "" : " at ",
      first->source,
      first->used_bytes ? fmt::format(", with {} in use", FormatBytes(*first->used_bytes)) : "",
      failures > 1 ? fmt::format("; {} failed in all", CountOf(failures, "allocation")) : "");
  return finding;
}

std::string ListOfHosts(std::vector<std::string> names) {
  constexpr size_t kMostNamed = 3;
  const size_t named = names.size() > kMostNamed + 1 ? kMostNamed : names.size() - 1;
  const std::string last = names.size() - named > 1
                               ? fmt::format("{} more", FormatCount(names.size() - named))
                               : names.back();
  names.resize(named);
  return named == 0 ? last : fmt::format("{} and {}", fmt::join(names, ", "), last);
}

std::string NameOfSteps(StepRange steps) {
  if (steps.first == steps.last) return fmt::format("Step {}", steps.first);
  if (steps.first == INT64_MIN || steps.last == INT64_MAX) return "The chosen steps";
  return fmt::format("Steps {} to {}", steps.first, steps.last);
}

}  // namespace fleetprof
