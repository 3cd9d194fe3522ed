#include "watch/record.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/time.h"
#include "capture/client/failure.h"
#include "watch/alerts.h"

namespace fleetprof::watch {
namespace {

// A thousand lost hosts would otherwise fill the history, a line a minute.
constexpr size_t kMostMissingListed = 20;

Json LocationJson(const std::optional<Location>& location) {
  return location ? Json(ToValidUtf8(location->text())) : Json();
}

Json PlainRecoveryJson(const Recovery& recovery) {
  return {{"kind", recovery.alert.kind},
          {"window", recovery.alert.window},
          {"lasted_ms", std::llround(recovery.lasted_ms)},
          {"text", DescribeRecovery(recovery)}};
}

Json WithPlace(Json json, const Record& record) {
  json["time"] = FormatUtc(record.unix_ns());
  json["step_ms"] = MillisecondsJson(record.step_ms());
  json["usual_ms"] = MillisecondsJson(record.usual_ms);
  json["session"] = LocationJson(record.session);
  json["baseline"] = LocationJson(record.baseline);
  return json;
}

}  // namespace

Json RecordJson(const Record& record) {
  const Reading& reading = record.reading;
  Json missing = Json::array();
  for (const auto& [host, problem] : reading.missing) {
    if (missing.size() == kMostMissingListed) break;
    missing.push_back({{"host", host}, {"reason", NameOf(FailureOf(problem))}});
  }
  Json recovered = Json::array();
  for (const Recovery& each : record.recovered) recovered.push_back(PlainRecoveryJson(each));
  Json open = Json::array();
  for (const OpenAlert& each : record.open) open.push_back(each.kind);
  return {{"window", record.window},
          {"time", FormatUtc(record.unix_ns())},
          {"unix_ms", std::llround(reading.start_unix_ms)},
          {"duration_ms", std::llround(reading.duration_ms)},
          {"state", NameOf(record.state)},
          {"hosts", reading.answered.size()},
          {"missing", std::move(missing)},
          {"missing_count", reading.missing.size()},
          {"steps", reading.lengths.size()},
          {"step_ms", MillisecondsJson(record.step_ms())},
          {"usual_ms", MillisecondsJson(record.usual_ms)},
          {"breakdown", BreakdownJson(record.breakdown)},
          {"alert", record.alert ? FindingJson(*record.alert) : Json()},
          {"recovered", std::move(recovered)},
          {"open", std::move(open)},
          {"session", LocationJson(record.session)},
          {"baseline", LocationJson(record.baseline)},
          {"cost", NumberJson(record.cost)},
          {"cost_is_measured", record.cost_is_measured},
          {"analysis_ms", std::round(record.analysis_ms * 10) / 10},
          {"next_in_ms", std::llround(record.next_in_ms)},
          {"note", TextJson(fmt::format("{}", fmt::join(record.notes, " ")))}};
}

Json AlertJson(const Record& record) {
  Json json = FindingJson(*record.alert);
  json["window"] = record.window;
  return WithPlace(std::move(json), record);
}

Json RecoveryJson(const Record& record, const Recovery& recovery) {
  return WithPlace(PlainRecoveryJson(recovery), record);
}

}  // namespace fleetprof::watch
