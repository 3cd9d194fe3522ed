#include "import/chrome/chrome_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "import/chrome/nesting_lanes.h"

namespace fleetprof {
namespace {

constexpr size_t kFlushBytes = 1 << 20;

// Perfetto counts in nanoseconds. Rounding both ends of an event here keeps it inside its parent
// and clear of its neighbours, which rounding its start and duration there would not.
int64_t NearestNs(Picos time) { return (time + (time < -500 ? -499 : 500)) / 1000; }

void AppendString(std::string& json, std::string_view text) {
  const auto is_special = [](unsigned char c) { return c < 0x20 || c == '"' || c == '\\'; };
  json += '"';
  if (std::ranges::none_of(text, [&](unsigned char c) { return c >= 0x80 || is_special(c); })) {
    json += text;
  } else {
    for (const char c : ToValidUtf8(text)) {
      if (!is_special(c)) {
        json += c;
      } else if (c >= 0x20) {
        json += {'\\', c};
      } else {
        json += fmt::format("\\u{:04x}", int{c});
      }
    }
  }
  json += '"';
}

// Readers in JavaScript would round a larger number, so that goes as text.
template <typename Integer>
void AppendDigits(std::string& json, Integer number) {
  const fmt::format_int digits(number);
  const bool is_exact = std::abs(static_cast<double>(number)) < 0x1p53;
  if (!is_exact) json += '"';
  json.append(digits.data(), digits.size());
  if (!is_exact) json += '"';
}

void AppendMicroseconds(std::string& json, int64_t ns) {
  if (ns < 0) json += '-';
  ns = std::abs(ns);
  const fmt::format_int whole(ns / 1000);
  json.append(whole.data(), whole.size());
  if (ns % 1000 == 0) return;
  json.append(".").append(fmt::format_int(1000 + ns % 1000).data() + 1, 3);
  // Perfetto multiplies by 1000 and truncates, which makes 1,000 ns of 1.001. A picosecond more
  // keeps the nanosecond.
  if (static_cast<int64_t>(static_cast<double>(ns) / 1000 * 1000) < ns) json += "001";
}

void AppendValue(std::string& json, const ArgumentView& argument) {
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_integral_v<T>) {
          AppendDigits(json, value);
        } else if constexpr (std::is_same_v<T, double>) {
          json += std::isfinite(value) ? fmt::format("{}", value) : fmt::format("\"{}\"", value);
        } else if constexpr (std::is_same_v<T, std::string_view>) {
          AppendString(json, value);
        } else if constexpr (std::is_same_v<T, ArgumentView::Binary>) {
          AppendString(json, "(" + CountOf(value.bytes.size(), "byte") + ")");
        } else {
          json += "null";
        }
      },
      argument.value());
}

void AppendKey(std::string& json, std::string_view name) {
  if (json.back() != '{') json += ',';
  AppendString(json, name);
  json += ':';
}

void AppendExactTimes(std::string& json, Picos start, Picos duration, int64_t shift_ns) {
  AppendKey(json, "start_ps");
  const __int128 shifted = __int128{shift_ns} * 1000 + start;
  if (shifted == static_cast<int64_t>(shifted)) {
    AppendDigits(json, static_cast<int64_t>(shifted));
  } else {
    json += fmt::format("\"{}\"", shifted);
  }
  AppendKey(json, "duration_ps");
  AppendDigits(json, duration);
}

}  // namespace

ChromeTraceWriter::ChromeTraceWriter(ByteSink sink)
    : sink_(std::move(sink)), json_(R"({"displayTimeUnit":"ns","traceEvents":[)") {}

void ChromeTraceWriter::BeginProcess(std::string name) {
  process_name_ = std::move(name);
  process_ = 0;
}

absl::Status ChromeTraceWriter::AddTrack(const TrackPart& part, ArgumentReader& arguments) {
  const Track& track = part.trace.planes[part.plane].tracks[part.track];
  const std::string name = track.name.empty() ? fmt::format("Thread {}", track.id) : track.name;
  NestingLanes lanes;
  std::vector<int64_t> threads;  // By lane.
  for (size_t event = 0; event < track.size(); ++event) {
    if (!part.is_wanted(event)) continue;
    const size_t lane = lanes.Place(NearestNs(track.start[event]), NearestNs(track.end(event)));
    if (lane == threads.size()) {
      threads.push_back(BeginThread(lane == 0 ? name : fmt::format("{} (overlap {})", name, lane)));
    }
    FP_ASSIGN_OR_RETURN(const auto entries,
                        arguments.Read(part.plane, part.track, track.StoredIndex(event)));
    AddEvent(part, event, threads[lane], entries);
    if (json_.size() < kFlushBytes) continue;
    FP_RETURN_IF_ERROR(sink_(json_));
    json_.clear();
  }
  return absl::OkStatus();
}

absl::Status ChromeTraceWriter::Finish(std::span<const Problem> problems) {
  json_ += "\n],\"metadata\":{\"problems\":[";
  for (const Problem& problem : problems) {
    if (&problem != problems.data()) json_ += ',';
    AppendString(json_, problem.file + ": " + problem.message);
  }
  return sink_(json_ += "]}}\n");
}

int64_t ChromeTraceWriter::BeginThread(std::string_view name) {
  if (process_ == 0) {
    process_ = ++last_id_;
    Describe("process", process_, process_name_);
  }
  Describe("thread", ++last_id_, name);
  return last_id_;
}

void ChromeTraceWriter::Describe(std::string_view what, int64_t id, std::string_view name) {
  const std::string head = fmt::format(R"({{"ph":"M","pid":{},{}"name":"{})", process_,
                                       id == process_ ? "" : fmt::format(R"("tid":{},)", id), what);
  json_ += fmt::format(R"({}{}_name","args":{{"name":)", std::exchange(separator_, ",\n"), head);
  AppendString(json_, name);
  json_ +=
      fmt::format(R"(}}}}{}{}_sort_index","args":{{"sort_index":{}}}}})", separator_, head, id);
}

void ChromeTraceWriter::AddEvent(const TrackPart& part, size_t event, int64_t thread,
                                 std::span<const ArgumentReader::Entry> arguments) {
  const Plane& plane = part.trace.planes[part.plane];
  const Track& track = plane.tracks[part.track];
  const EventType& type = plane.types[track.type[event]];
  const int64_t start_ns = NearestNs(track.start[event]);
  AppendDigits(json_.append(separator_).append(R"({"ph":"X","pid":)"), process_);
  AppendDigits(json_.append(R"(,"tid":)"), thread);
  AppendMicroseconds(json_.append(R"(,"ts":)"), start_ns + part.shift_ns);
  AppendMicroseconds(json_.append(R"(,"dur":)"), NearestNs(track.end(event)) - start_ns);
  AppendString(json_.append(R"(,"name":)"), type.name);

  json_ += R"(,"args":{)";
  if (type.long_name != type.name) {
    AppendKey(json_, "long_name");
    AppendString(json_, type.long_name);
  }
  if (track.start[event] % 1000 != 0 || track.duration[event] % 1000 != 0) {
    AppendExactTimes(json_, track.start[event], track.duration[event], part.shift_ns);
  }
  for (const auto& [name, value] : arguments) {
    AppendKey(json_, name);
    AppendValue(json_, value);
  }
  json_ += "}}";
  ++events_written_;
}

}  // namespace fleetprof
