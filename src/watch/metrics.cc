#include "watch/metrics.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "base/text.h"

namespace fleetprof::watch {
namespace {

std::string LabelText(std::string_view name, std::string_view value) {
  return fmt::format(
      "{}=\"{}\"", name,
      absl::StrReplaceAll(ToValidUtf8(value), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
}

class Exposition {
 public:
  explicit Exposition(std::string_view watch) : watch_(LabelText("watch", watch)) {}

  void Begin(std::string_view name, std::string_view help) {
    name_ = fmt::format("fleetprof_watch_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }
  void Sample(double value, const std::string& labels = "") {
    text_ +=
        fmt::format("{}{{{}{}{}}} {}\n", name_, watch_, labels.empty() ? "" : ",", labels, value);
  }
  void Gauge(std::string_view name, std::string_view help, std::optional<double> value,
             double unit = 1) {
    Begin(name, help);
    if (value) Sample(*value / unit);
  }

  std::string text() && { return std::move(text_); }

 private:
  const std::string watch_;
  std::string name_;
  std::string text_;
};

void AddLatest(const Record& record, Exposition& out) {
  constexpr double kSecond = 1000;
  const Reading& reading = record.reading;
  out.Gauge("step_seconds", "Mean step time in the last window.", record.step_ms(), kSecond);
  out.Gauge("usual_step_seconds", "Step time while the job is healthy.", record.usual_ms, kSecond);
  out.Begin("step_part_seconds", "Where a step's time went in the last window.");
  for (const BreakdownPart& part : kBreakdownParts) {
    if (record.breakdown)
      out.Sample(record.breakdown->times.*part.time / kSecond, LabelText("part", part.key));
  }
  out.Gauge("open_alerts", "Alerts that have had no recovery.", record.open.size());
  out.Begin("alert", "1 for each open alert, with the first of its hosts.");
  std::set<std::string> series;
  for (const OpenAlert& alert : record.open) {
    series.insert(LabelText("kind", alert.kind) + "," +
                  LabelText("host", alert.hosts.empty() ? "" : *alert.hosts.begin()));
  }
  for (const std::string& labels : series) out.Sample(1, labels);
  if (!reading.gave_way) {
    out.Gauge("hosts", "Hosts that answered in the last window.", reading.answered.size());
    out.Gauge("missing_hosts", "Hosts that did not.", reading.missing.size());
  }
  out.Gauge("cost_ratio", "Share of the job's time that watching has taken.", record.cost);
  out.Gauge("analysis_seconds", "Time to analyse the last window.", record.analysis_ms, kSecond);
  out.Gauge("kept_bytes", "Size of the kept sessions and the history.", record.kept_bytes);
  out.Gauge("last_window_timestamp_seconds", "When the last window opened.", reading.start_unix_ms,
            kSecond);
}

}  // namespace

void Metrics::Add(const Record& record) {
  const std::lock_guard lock(mutex_);
  latest_ = record;
  ++windows_[record.state];
  if (record.alert) ++alerts_[record.alert->kind];
}

std::string Metrics::Text() const {
  const std::lock_guard lock(mutex_);
  Exposition out(name_);
  out.Begin("windows_total", "Windows since the watcher started.");
  for (size_t state = 0; state < std::size(kStateNames); ++state) {
    const auto count = windows_.find(static_cast<State>(state));
    out.Sample(count == windows_.end() ? 0 : count->second, LabelText("state", kStateNames[state]));
  }
  out.Begin("alerts_total", "Alerts since the watcher started.");
  for (const auto& [kind, count] : alerts_) out.Sample(count, LabelText("kind", kind));
  if (latest_) AddLatest(*latest_, out);
  return std::move(out).text();
}

}  // namespace fleetprof::watch
