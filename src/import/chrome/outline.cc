#include "import/chrome/outline.h"
#include <fmt/core.h>
#include <map>
#include <set>
#include "base/text.h"

namespace fleetprof {
namespace {

struct OutlineArguments {
  bool Add(std::string_view key, const RawJson& value) {
    if (key == "rank") rank = value.Integer();
    if (key == "name") name = value;
    return key == "rank" || key == "name";
  }

  std::optional<int64_t> rank;
  RawJson name;
};

// What one worker has seen.
struct alignas(64) Sighted {
  void Add(uint64_t offset, const ChromeEvent& event, const OutlineArguments& arguments) {
    if (event.Is('M') && event.name == "process_name") {
      const std::string name = arguments.name.Text();
      if (const auto split = SplitExportedName(name)) hosts.emplace(offset, split->first);
    }
    const std::optional<int64_t> start =
        event.is_span() ? FixedPoint(event.start, 3) : std::nullopt;
    if (!start) return;
    ++(arguments.rank ? ranked : unranked);
    if (arguments.rank) ranks.insert(*arguments.rank);
    // A time that was never set is 0.
    if (*start <= 0) return;
    first = std::min(first, *start);
    last = std::max(last, *start + std::max<int64_t>(FixedPoint(event.duration, 3).value_or(0), 0));
  }

  int64_t first = INT64_MAX;
  int64_t last = INT64_MIN;
  uint64_t ranked = 0;
  uint64_t unranked = 0;
  std::set<int64_t> ranks;
  std::map<uint64_t, std::string> hosts;  // By offset.
};

Sighted Joined(std::vector<Sighted> workers) {
  Sighted all;
  for (Sighted& each : workers) {
    all.first = std::min(all.first, each.first);
    all.last = std::max(all.last, each.last);
    all.ranked += each.ranked;
    all.unranked += each.unranked;
    all.ranks.merge(each.ranks);
    all.hosts.merge(each.hosts);
  }
  return all;
}

TraceOutline OutlineOf(TraceWriter writer, std::string_view header, const Sighted& seen,
                       bool is_complete) {
  TraceOutline outline = OutlineOfHeader(header);
  outline.writer = writer;
  outline.is_complete = is_complete;
  if (outline.writer == TraceWriter::kKineto && seen.first <= seen.last) {
    const std::optional<int64_t> zero = ClockZeroOf(header, seen.first);
    outline.is_dated = zero.has_value();
    outline.first_ns = zero.value_or(0) + seen.first;
    outline.last_ns = zero.value_or(0) + std::min(seen.last, int64_t{1} << 62);
  }
  // A user may give a few events a rank of some other meaning.
  const bool is_merged = outline.writer == TraceWriter::kKineto && seen.ranked > seen.unranked;
  outline.has_parts = is_merged || outline.writer == TraceWriter::kFleetprof;
  if (!is_complete || !outline.has_parts) return outline;
  if (is_merged) {
    for (const int64_t rank : seen.ranks) outline.parts.push_back({rank, RankName(rank)});
    return outline;
  }
  for (const auto& [offset, host] : seen.hosts) {
    if (outline.parts.empty() || outline.parts.back().name != host)
      outline.parts.push_back({std::ssize(outline.parts), host});
  }
  return outline;
}

// Enough for any header but one that lists the groups of a very large job.
absl::StatusOr<std::unique_ptr<TraceText>> OpenIfTrace(const FileReader& file) {
  constexpr size_t kUsualHeader = 32 << 10;
  absl::StatusOr<std::unique_ptr<TraceText>> text = TraceText::Open(file, kUsualHeader);
  if (!absl::IsDataLoss(text.status())) return text;
  FP_ASSIGN_OR_RETURN(const std::string head, StartOfContent(file, 4 << 10));
  if (!Contains(head, "\"deviceProperties\"") && !Contains(head, "\"distributedInfo\""))
    return nullptr;
  return TraceText::Open(file);
}

}  // namespace

std::optional<std::pair<std::string_view, std::string_view>> SplitExportedName(
    std::string_view process) {
  const size_t space = std::min(process.find(" /host:"), process.find(" /device:"));
  if (space == process.npos) return std::nullopt;
  return std::pair(process.substr(0, space), process.substr(space + 1));
}

std::optional<int64_t> ClockZeroOf(std::string_view header, int64_t some_ns) {
  constexpr int64_t kYear2001 = 1'000'000'000'000'000'000;
  if (some_ns >= kYear2001) return 0;
  const std::optional<int64_t> base =
      FindValue(header, "baseTimeNanoseconds").value_or(RawJson()).Integer();
  return base >= kYear2001 ? base : std::nullopt;
}

std::string RankName(int64_t rank) { return fmt::format("rank{}", rank); }

TraceOutline OutlineOfHeader(std::string_view header) {
  TraceOutline outline;
  if (const std::optional<RawJson> job = FindValue(header, "distributedInfo")) {
    if (const auto rank = job->Member("rank")) outline.rank = rank->Integer();
    if (const auto size = job->Member("world_size")) outline.world_size = size->Integer();
    if (outline.rank < 0) outline.rank.reset();
    if (outline.world_size < 1) outline.world_size.reset();
  }
  outline.machine = FindValue(header, "host_name").value_or(RawJson()).Text();
  return outline;
}

TraceWriter WriterOf(const TraceText& text) {
  TraceWriter writer = TraceWriter::kNone;
  const auto judge = [&](const ChromeEvent& event, const OutlineArguments& arguments) {
    constexpr std::string_view kKinetos[] = {
        "cpu_op",   "user_annotation", "python_function", "cuda_runtime", "cuda_driver",
        "kernel",   "gpu_memcpy",      "gpu_memset",      "ac2g",         "cpu_instant_event",
        "Operator", "Runtime",         "Kernel",          "Memcpy",       "Memset"};
    if (std::ranges::count(kKinetos, event.category) > 0) writer = TraceWriter::kKineto;
    if (writer != TraceWriter::kNone || !event.Is('M')) return;
    const std::string_view name = arguments.name.raw;
    if (event.name == "process_labels") writer = TraceWriter::kKineto;
    if (event.name != "process_name") return;
    if (name.starts_with("/host:") || name.starts_with("/device:")) writer = TraceWriter::kXla;
    if (!SplitExportedName(name)) return;
    // TensorFlow's converter also puts the machine's name first.
    writer = FindValue(text.head(), "highres-ticks") ? TraceWriter::kXla : TraceWriter::kFleetprof;
  };
  ForEachEvent<OutlineArguments>(text.start(), true, judge);
  const auto has = [&](std::string_view key) { return FindValue(text.head(), key).has_value(); };
  if (writer != TraceWriter::kNone) return writer;
  if (has("highres-ticks")) return TraceWriter::kXla;
  return has("deviceProperties") || has("distributedInfo") || has("schemaVersion")
             ? TraceWriter::kKineto
             : TraceWriter::kNone;
}

absl::StatusOr<TraceOutline> ReadTraceOutline(const FileReader& file, OutlineDepth depth) {
  TraceOutline outline;
  FP_ASSIGN_OR_RETURN(const bool is_json, HoldsJson(file));
  if (!is_json) return outline;
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<TraceText> text, OpenIfTrace(file));
  if (text == nullptr || (outline.writer = WriterOf(*text)) == TraceWriter::kNone) return outline;
  if (depth == OutlineDepth::kHead && !text->is_all_read()) {
    Sighted seen;
    ForEachEvent<OutlineArguments>(text->start(), false, std::bind_front(&Sighted::Add, &seen, 0));
    return OutlineOf(outline.writer, text->head(), seen, false);
  }
  std::vector<Sighted> workers(ThreadCount());
  const auto add = [&](size_t worker, const auto&... event) { workers[worker].Add(event...); };
  FP_ASSIGN_OR_RETURN(const TraceEnd end, text->Scan<OutlineArguments>(workers.size(), add));
  outline = OutlineOf(outline.writer, end.header, Joined(std::move(workers)), true);
  outline.is_cut = end.is_cut;
  return outline;
}

}  // namespace fleetprof
