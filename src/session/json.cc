#include "session/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/time.h"
#include "model/numbers.h"
#include "present/gaps.h"

namespace fleetprof {
namespace {

template <typename Item, typename Convert>
Json ArrayOf(const std::vector<Item>& items, const Convert& convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json MomentJson(const std::optional<Moment>& moment) {
  if (!moment) return nullptr;
  return {{"start_ns", std::floor(ToNs(moment->begin))}, {"end_ns", std::ceil(ToNs(moment->end))}};
}

Json RequestsJson(const std::optional<Latency>& latency) {
  if (!latency) return nullptr;
  return {{"count", latency->count},
          {"per_second", latency->per_second},
          {"mean_ms", MillisecondsJson(latency->mean_ms)},
          {"p50_ms", MillisecondsJson(latency->p50_ms)},
          {"p90_ms", MillisecondsJson(latency->p90_ms)},
          {"p99_ms", MillisecondsJson(latency->p99_ms)}};
}

Json HostJson(const HostRow& host) {
  return {
      {"name", host.name},
      {"rank", host.rank ? Json(*host.rank) : Json()},
      {"events", host.events},
      {"devices", host.devices},
      {"unused_devices", host.unused_devices},
      {"clock_offset_ms", MillisecondsJson(host.clock.OffsetMs())},
      {"clock_uncertainty_ms", MillisecondsJson(host.clock.UncertaintyMs())},
      {"start_unix_ns", host.start_unix_ns ? Json(std::to_string(*host.start_unix_ns)) : Json()},
      {"steps", host.steps},
      {"step_ms", MillisecondsJson(host.step_ms)},
      {"collective_ms", MillisecondsJson(host.collective_ms)},
      {"collective_wait_ms", MillisecondsJson(host.collective_wait_ms)},
      {"breakdown", BreakdownJson(host.breakdown)}};
}

Json StepKindJson(const StepKind& kind) {
  return {{"name", kind.name},
          {"count", kind.count},
          {"mean_ms", MillisecondsJson(kind.mean_ms)},
          {"period_ms", MillisecondsJson(kind.period_ms)}};
}

Json StragglerJson(const Straggler& straggler) {
  const std::optional<Cause>& cause = straggler.cause;
  return {{"host", straggler.host},
          {"devices", straggler.devices},
          {"lost_ms", MillisecondsJson(straggler.lost_ms)},
          {"late_share", straggler.late_share},
          {"cause", cause ? Json(cause->contributor.name) : Json()},
          {"cause_excess_ms", cause ? MillisecondsJson(cause->ExcessMs()) : Json()},
          {"example", MomentJson(straggler.example)}};
}

Json OpJson(const TopOp& op) {
  return {{"name", op.id.name},
          {"program", TextJson(op.id.program)},
          {"kind", NameOf(op.time.activity)},
          {"count", op.time.count},
          {"total_self_ms", MillisecondsJson(op.time.self_ms)},
          {"share", op.share}};
}

Json LikeOpsJson(const LikeOps& ops, double all_ms) {
  return {{"name", ops.Name()},
          {"title", ops.title},
          {"layer", TextJson(ops.layer)},
          {"pass", NameOf(ops.pass)},
          {"shape", TextJson(ops.shape)},
          {"source", TextJson(ops.source)},
          {"program", TextJson(ops.program)},
          {"op", ops.op},
          {"ops", ops.ops},
          {"kind", NameOf(ops.activity)},
          {"count", ops.count},
          {"total_self_ms", MillisecondsJson(ops.self_ms)},
          {"share", all_ms > 0 ? ops.self_ms / all_ms : 0}};
}

Json HardwareJson(const Summary& summary, const ModelWork& work) {
  const Hardware& hardware = summary.hardware;
  const Throughput throughput(work, hardware, summary.StepLength());
  const std::optional<Hardware::Memory>& memory = hardware.memory;
  const std::optional<int64_t> capacity = hardware.memory_capacity_bytes;
  return {{"chip", TextJson(hardware.chip)},
          {"devices_used", hardware.devices_used},
          {"flops_per_second", NumberJson(hardware.FlopsPerSecond())},
          {"least_flops_per_second", NumberJson(hardware.LeastFlopsPerSecond())},
          {"unknown_flops_share", hardware.chip.empty() ? Json() : Json(hardware.unknown_share)},
          {"peak_flops_per_second", NumberJson(hardware.peak_flops_per_second)},
          {"flops_utilization", NumberJson(hardware.FlopsUtilization())},
          {"mfu", NumberJson(throughput.mfu)},
          {"tokens_per_second", NumberJson(throughput.tokens_per_second)},
          {"peak_memory_bytes", memory ? Json(memory->peak.bytes) : Json()},
          {"memory_capacity_bytes", capacity ? Json(*capacity) : Json()},
          {"peak_memory_host", memory ? Json(memory->host) : Json()},
          {"peak_memory_allocator", memory ? Json(memory->peak.allocator) : Json()}};
}

// Those that show without reading a file.
std::vector<Problem> ListedProblems(const ListedSession& session) {
  std::vector<Problem> problems = session.problems;
  for (const HostFile& host : session.files) {
    if (host.file.size == 0) problems.push_back({host.Label(), "empty"});
  }
  return problems;
}

Json FolderJson(const MergedFolder& folder) {
  return {{"name", folder.name}, {"location", ToValidUtf8(folder.location.text())}};
}

// A PyTorch capture is renamed when its folder gets a second one, but answers to its files' names.
std::string LastingName(const ListedSession& session) {
  if (!session.is_of_files || session.files.empty()) return session.name;
  const std::string file(session.files.front().file.location.Name());
  return ToValidUtf8(file) == file ? session.folder_name + "/" + file : session.name;
}

Json SessionJson(const ListedSession& session) {
  const std::optional<int64_t> captured = session.captured_unix_ns;
  return {{"name", session.name},
          {"lasting_name", LastingName(session)},
          {"location", ToValidUtf8(session.location.text())},
          {"hosts", ArrayOf(session.files, [](const HostFile& file) { return file.host; })},
          {"world_size", session.world_size ? Json(*session.world_size) : Json()},
          {"bytes", session.Bytes()},
          {"captured", captured ? Json(FormatUtc(*captured)) : Json()},
          {"modified", FormatUtc(session.ModifiedUnixNs())},
          {"version", session.Version()},
          {"problems", ToJson(ListedProblems(session))},
          {"merged_from", ArrayOf(session.merged_from, FolderJson)}};
}

}  // namespace

Json ToJson(const std::vector<Problem>& problems) {
  return ArrayOf(problems, [](const Problem& problem) -> Json {
    return {{"file", ToValidUtf8(problem.file)},
            {"severity", problem.severity == Problem::Severity::kError ? "error" : "warning"},
            {"message", ToValidUtf8(problem.message)}};
  });
}

Json MillisecondsJson(std::optional<double> milliseconds) {
  // Adding 0 turns -0 into 0.
  return milliseconds ? Json(std::round(*milliseconds * 1e9) / 1e9 + 0.0) : Json();
}

Json TextJson(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json NumberJson(std::optional<double> number) { return number ? Json(*number) : Json(); }

Json BreakdownJson(const std::optional<MeanBreakdown>& breakdown) {
  if (!breakdown) return nullptr;
  Json json = {{"per", breakdown->per_step ? "step" : "capture"}};
  for (const BreakdownPart& part : kBreakdownParts) {
    json[std::string(part.key) + "_ms"] = MillisecondsJson(breakdown->times.*part.time);
  }
  return json;
}

Json FindingJson(const Finding& finding) {
  return {{"kind", finding.kind},
          {"text", finding.text},
          {"cost_ms", MillisecondsJson(finding.cost_ms)},
          {"share", NumberJson(finding.share)},
          {"table", finding.table},
          {"host", TextJson(finding.host())},
          {"hosts", finding.hosts},
          {"cause", TextJson(finding.cause)},
          {"fix", finding.fixes},
          {"example", MomentJson(finding.example)}};
}

std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string SessionsJson(const std::vector<ListedSession>& sessions, int indent) {
  return Dump(ArrayOf(sessions, SessionJson), indent);
}

Json ReportObject(const Report& report, const ModelWork& work, std::optional<size_t> limit) {
  const Summary& summary = report.summary;
  const auto gap_json = [](const NotMeasured& gap) -> Json {
    return {{"figure", gap.figure}, {"reason", gap.reason}};
  };
  Json json = {{"session", report.session},
               {"location", ToValidUtf8(report.location.text())},
               {"merged_from", ArrayOf(report.merged_from, FolderJson)},
               {"finding", report.finding},
               {"findings", ArrayOf(summary.findings, FindingJson)},
               {"requests", RequestsJson(summary.requests)},
               {"events", summary.events},
               {"partial", summary.partial},
               {"missing_devices", summary.world.missing()},
               {"total_compile_ms", MillisecondsJson(summary.compile_ms)},
               {"duration_ms", MillisecondsJson(summary.duration_ms)},
               {"steps",
                {{"count", summary.step_count},
                 {"cut", summary.cut_steps},
                 {"mean_ms", MillisecondsJson(summary.step_ms)},
                 {"period_ms", MillisecondsJson(summary.period_ms)},
                 {"inferred", summary.steps_inferred},
                 {"name", summary.step_count == 0 ? Json() : Json(summary.step_name)},
                 {"other_kinds", ArrayOf(summary.other_kinds, StepKindJson)}}},
               {"hardware", HardwareJson(summary, work)},
               {"breakdown", BreakdownJson(summary.breakdown)},
               {"hosts", ArrayOf(summary.hosts, HostJson)},
               {"stragglers", ArrayOf(summary.stragglers, StragglerJson)},
               {"top_ops", ArrayOf(summary.top_ops, OpJson)},
               {"top_op_groups",
                ArrayOf(summary.top_op_groups,
                        [&](const LikeOps& ops) { return LikeOpsJson(ops, summary.op_ms); })},
               {"not_measured", ArrayOf(ExplainGaps(summary, work), gap_json)},
               {"problems", ToJson(report.problems)}};
  for (const char* name : {"findings", "hosts", "stragglers", "top_ops", "top_op_groups"}) {
    if (!limit) break;
    auto& list = json[name].get_ref<Json::array_t&>();
    const size_t dropped = list.size() - std::min(list.size(), *limit);
    list.resize(list.size() - dropped);
    json["left_out"][name] = dropped;
  }
  return json;
}

std::string ReportJson(const Report& report, int indent, const ModelWork& work,
                       std::optional<size_t> limit) {
  return Dump(ReportObject(report, work, limit), indent);
}

}  // namespace fleetprof
