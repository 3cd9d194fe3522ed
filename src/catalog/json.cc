#include "catalog/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/numbers.h"
#include "base/text.h"
#include "base/time.h"

namespace fleetprof {
namespace {

template <typename Item, typename Convert>
Json ArrayOf(const std::vector<Item>& items, const Convert& convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json BreakdownJson(const std::optional<MeanBreakdown>& breakdown) {
  if (!breakdown) return nullptr;
  const Breakdown& times = breakdown->times;
  return {{"per", breakdown->per_step ? "step" : "capture"},
          {"compute_ms", MillisecondsJson(times.compute)},
          {"collectives_ms", MillisecondsJson(times.collectives)},
          {"input_ms", MillisecondsJson(times.input)},
          {"copies_ms", MillisecondsJson(times.copies)},
          {"idle_ms", MillisecondsJson(times.idle)}};
}

Json HostJson(const HostRow& host) {
  return {
      {"name", host.name},
      {"events", host.events},
      {"devices", host.devices},
      {"clock_offset_ms", MillisecondsJson(host.clock.OffsetMs())},
      {"start_unix_ns", host.start_unix_ns ? Json(std::to_string(*host.start_unix_ns)) : Json()},
      {"steps", host.steps},
      {"step_ms", MillisecondsJson(host.step_ms)},
      {"collective_ms", MillisecondsJson(host.collective_ms)},
      {"collective_wait_ms", MillisecondsJson(host.collective_wait_ms)},
      {"breakdown", BreakdownJson(host.breakdown)}};
}

Json StragglerJson(const Straggler& straggler) {
  const std::optional<Cause>& cause = straggler.cause;
  return {{"host", straggler.host},
          {"lost_ms", MillisecondsJson(straggler.lost_ms)},
          {"late_share", straggler.late_share},
          {"cause", cause ? Json(cause->name) : Json()},
          {"cause_excess_ms", cause ? MillisecondsJson(cause->excess_ms) : Json()},
          {"example",
           {{"start_ns", std::floor(ToNs(straggler.example_begin))},
            {"end_ns", std::ceil(ToNs(straggler.example_end))}}}};
}

Json OpJson(const TopOp& op) {
  return {{"name", op.id.name},
          {"program", op.id.program.empty() ? Json() : Json(op.id.program)},
          {"kind", NameOf(op.time.activity)},
          {"count", op.time.count},
          {"total_self_ms", MillisecondsJson(op.time.self_ms)},
          {"share", op.share}};
}

Json SessionJson(const Session& session) {
  const auto folder_json = [](const MergedFolder& folder) -> Json {
    return {{"name", folder.name}, {"location", ToValidUtf8(folder.location.text())}};
  };
  return {{"name", session.name},
          {"location", ToValidUtf8(session.location.text())},
          {"hosts", ArrayOf(session.files, [](const HostFile& file) { return file.host; })},
          {"bytes", session.Bytes()},
          {"modified", FormatUtc(session.ModifiedUnixNs())},
          {"version", session.Version()},
          {"merged_from", ArrayOf(session.merged_from, folder_json)}};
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

std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string SessionsJson(const std::vector<Session>& sessions, int indent) {
  return Dump(ArrayOf(sessions, SessionJson), indent);
}

std::string ReportJson(const Report& report, int indent) {
  const Summary& summary = report.summary;
  const auto gap_json = [](const NotMeasured& gap) -> Json {
    return {{"figure", gap.figure}, {"reason", gap.reason}};
  };
  return Dump({{"session", report.session},
               {"location", ToValidUtf8(report.location.text())},
               {"finding", report.finding},
               {"events", summary.events},
               {"duration_ms", MillisecondsJson(summary.duration_ms)},
               {"steps",
                {{"count", summary.step_count},
                 {"mean_ms", MillisecondsJson(summary.step_ms)},
                 {"period_ms", MillisecondsJson(summary.period_ms)},
                 {"inferred", summary.steps_inferred},
                 {"name", summary.step_count == 0 ? Json() : Json(summary.step_name)}}},
               {"breakdown", BreakdownJson(summary.breakdown)},
               {"hosts", ArrayOf(summary.hosts, HostJson)},
               {"stragglers", ArrayOf(summary.stragglers, StragglerJson)},
               {"top_ops", ArrayOf(summary.top_ops, OpJson)},
               {"not_measured", ArrayOf(summary.not_measured, gap_json)},
               {"problems", ToJson(report.problems)}},
              indent);
}

}  // namespace fleetprof
