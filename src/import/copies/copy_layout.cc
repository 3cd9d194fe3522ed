#include "import/copies/copy_layout.h"
#include <fmt/core.h>
#include <map>
#include <set>
#include "base/number.h"
#include "import/xplane/xspace_limits.h"

namespace fleetprof {
namespace {

using ThreadKey = std::pair<int64_t, int64_t>;

ThreadKey KeyOf(const ChromeEvent& event) {
  return {FixedPoint(event.process, 0).value_or(0), FixedPoint(event.thread, 0).value_or(0)};
}

// 123 for "jit_step(123)".
std::optional<uint64_t> ProgramIdIn(std::string_view name) {
  const size_t open = name.rfind('(');
  if (open == name.npos || !name.ends_with(')')) return std::nullopt;
  return NumberIn<uint64_t>(name.substr(open + 1, name.size() - open - 2));
}

struct Survey {
  void Add(const ChromeEvent& event, const AllArguments& arguments) {
    const ThreadKey key = KeyOf(event);
    const auto text = [&](std::string_view name) {
      return arguments.Find(name).value_or(RawJson());
    };
    if (event.Is('M')) {
      if (event.name == "process_name") processes[key.first] = text("name").Text();
      if (event.name == "thread_name") threads[key].name = text("name").Text();
      return;
    }
    if (!event.is_span()) return;
    Seen& thread = threads[key];
    processes.try_emplace(key.first, "/host:CPU");
    const std::string_view category = text("category").raw;
    thread.is_pytorchs |= category == "cpu_op" || category == "kernel" ||
                          category == "user_annotation" || category == "Operator" ||
                          category == "Kernel";
    const std::optional<uint64_t> id =
        ProgramIdIn(arguments.Find("long_name").value_or(RawJson{.raw = event.name}).raw);
    const std::optional<int64_t> start = id ? FixedPoint(event.start, 6) : std::nullopt;
    const std::optional<int64_t> duration = id ? FixedPoint(event.duration, 6) : std::nullopt;
    if (id && start && duration) thread.programs.push_back({{*start, *start + *duration}, *id});
  }

  struct Seen {
    std::string name;
    bool is_pytorchs = false;
    std::vector<CopyLayout::ProgramSpan> programs;
  };

  std::map<int64_t, std::string> processes;
  std::map<ThreadKey, Seen> threads;
};

}  // namespace

const CopyLayout::Thread* CopyLayout::ThreadOf(const ChromeEvent& event) const {
  const auto found = thread_of.find(KeyOf(event));
  return found == thread_of.end() ? nullptr : &threads[found->second];
}

absl::StatusOr<CopyLayout> ReadCopyLayout(const FileReader& file, TraceWriter writer,
                                          std::optional<int64_t> part) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<TraceText> text, TraceText::Open(file));
  Survey survey;
  const auto add = [&](size_t, uint64_t, const auto&... event) { survey.Add(event...); };
  FP_RETURN_IF_ERROR(text->Scan<AllArguments>(1, add).status());

  CopyLayout layout;
  std::map<int64_t, size_t> process_of;
  int64_t hosts = 0;
  std::optional<std::string_view> latest_host;
  for (const auto& [pid, name] : survey.processes) {
    const auto [host, plane] = SplitExportedName(name).value_or(
        std::pair(latest_host.value_or(""), std::string_view(name)));
    hosts += std::exchange(latest_host, host) != host;
    if (writer == TraceWriter::kFleetprof && hosts - 1 != part.value_or(0)) continue;
    layout.host = host;
    process_of[pid] = layout.processes.size();
    layout.processes.push_back({std::string(plane)});
  }
  if (writer == TraceWriter::kFleetprof && !part && hosts > 1)
    return absl::InvalidArgumentError(
        fmt::format("it is an export of {} hosts, and none was chosen", hosts));
  if (layout.processes.size() > xspace::kMostPlanes) return xspace::TooManyPlanes();

  for (auto& [key, seen] : survey.threads) {
    const auto process = process_of.find(key.first);
    if (process == process_of.end()) continue;
    const bool goes_on = !layout.threads.empty() &&
                         layout.threads.back().process == process->second &&
                         seen.name.starts_with(layout.threads.back().name + " (overlap ");
    if (!goes_on) layout.threads.push_back({process->second, key.second, seen.name});
    layout.thread_of[key] = layout.threads.size() - 1;
    layout.is_pytorchs |= seen.is_pytorchs;
    if (seen.name != "XLA Modules") continue;
    std::ranges::sort(seen.programs, {}, [](const auto& each) { return each.span.begin; });
    layout.processes[process->second].programs = std::move(seen.programs);
  }
  return layout;
}

}  // namespace fleetprof
