#include <fmt/format.h>

#include <map>
#include <set>

#include "base/time.h"
#include "import/xla/hardware/training.h"
#include "import/xla/profile_options.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

using Row = Cells;
using Settings = std::map<std::string, std::string>;

// The arguments of the planes that describe the host. Each is shown once.
class Facts {
 public:
  explicit Facts(const Trace& trace) {
    for (const Plane& plane : trace.planes) {
      if (plane.name != "Task Environment" && plane.name != "/host:CPU") continue;
      for (const Argument& argument : plane.arguments) left_.emplace(argument.name, &argument);
    }
  }

  ArgumentView Take(const std::string& name) {
    const auto node = left_.extract(name);
    return node ? node.mapped()->View() : ArgumentView();
  }

  Settings Rest() const {
    Settings rest;
    for (const auto& [name, argument] : left_) rest[name] = ToString(argument->value);
    return rest;
  }

 private:
  std::map<std::string, const Argument*> left_;
};

Cell TextOf(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings) {
    text += fmt::format("{}{}={}", text.empty() ? "" : "; ", name, value);
  }
  return TextOrNone(text);
}

std::optional<int64_t> UnixNs(const ArgumentView& argument) {
  return argument.Integer() > 0 ? argument.Integer() : std::nullopt;
}

// To the microsecond, since hosts start within a millisecond of each other.
Cell TimeText(std::optional<int64_t> unix_ns) {
  if (!unix_ns) return {};
  std::string text = FormatUtc(*unix_ns);
  return text.insert(text.size() - 1, fmt::format(".{:06}", *unix_ns / 1000 % 1'000'000));
}

Cell ShareOf(const ArgumentView& percent) {
  const std::optional<double> number = percent.Number();
  return number ? Cell(*number / 100) : Cell();
}

std::string DeviceTypes(const HostView& host) {
  std::set<std::string> types;
  for (size_t p = 0; p < host.trace.planes.size(); ++p) {
    if (host.trace.planes[p].IsAccelerator())
      types.insert(host.importer().DescribeDevice(host.model, p).name);
  }
  return types.empty() ? "CPU" : fmt::format("{}", fmt::join(types, ", "));
}

absl::StatusOr<Row> MapEnvironment(const HostView& host) {
  FP_ASSIGN_OR_RETURN(const std::optional<bool> training, IsTraining(host));
  Facts facts(host.trace);
  const std::optional<int64_t> start = UnixNs(facts.Take("profile_start_time"));
  const std::optional<int64_t> stop = UnixNs(facts.Take("profile_stop_time"));
  const ArgumentView recorded = facts.Take("profile_options");
  const std::optional<RecordedOptions> options =
      recorded.Bytes().empty() ? std::nullopt : ParseProfileOptions(recorded.Bytes());
  return Row{host.summary.name,
             TextOrNone(host.trace.machine),
             DeviceTypes(host),
             host.summary.devices,
             training,
             TimeText(start),
             TimeText(stop),
             start && stop >= start ? Cell(static_cast<double>(*stop - *start) / 1e6) : Cell(),
             facts.Take("process_id").Integer(),
             options ? Cell(options->host_tracer_level) : Cell(),
             options ? Cell(options->device_tracer_level) : Cell(),
             options ? Cell(options->python_tracer_level) : Cell(),
             ShareOf(facts.Take("matrix_unit_utilization_percent")),
             ShareOf(facts.Take("hbm_utilization_percent")),
             options ? TextOf(options->others) : Cell(),
             TextOf(facts.Rest())};
}

absl::StatusOr<Answer> ReduceEnvironment(const SessionView&, std::span<const HostPart<Row>> hosts) {
  Rows rows;
  for (const HostPart<Row>& host : hosts) rows.push_back(host.part);
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition EnvironmentTable() {
  return {
      .name = "environment",
      .question = "Where, when and how was each host captured?",
      .why_empty = "no file could be read",
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"machine", Unit::kText, "Its own name for itself"},
                  {"device_type", Unit::kText, "Of its accelerators, or `CPU`"},
                  {"devices", Unit::kCount, "Accelerator planes"},
                  {"training", Unit::kFlag, "Whether some op's name shows a backward pass"},
                  {"start", Unit::kText, "Of the capture, by the host's clock, in RFC 3339"},
                  {"stop", Unit::kText, "Likewise", kDetail},
                  {"duration_ms", Unit::kMilliseconds, "From start to stop"},
                  {"process_id", Unit::kNumber, "Of the process that was profiled"},
                  {"host_tracer_level", Unit::kNumber, "From 0, off, to 3", kDetail},
                  {"device_tracer_level", Unit::kNumber, "0 is off", kDetail},
                  {"python_tracer_level", Unit::kNumber, "0 is off", kDetail},
                  {"mxu_utilization", Unit::kShare, "Of matrix units, as the profiler recorded it",
                   kDetail},
                  {"hbm_utilization", Unit::kShare, "Of memory bandwidth, likewise", kDetail},
                  {"options", Unit::kText, "The other profile options that were set", kDetail},
                  {"other", Unit::kText, "All else that the file says about the host", kDetail}},
      .recipe = {MapEnvironment, ReduceEnvironment},
      .needs_only_steps = true};
}

}  // namespace fleetprof
