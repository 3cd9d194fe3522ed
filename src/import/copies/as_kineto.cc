#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "base/number.h"
#include "base/text.h"
#include "import/copies/rewrite.h"
#include "store/disk_cache.h"

namespace fleetprof {
namespace {

void AppendEvent(const ChromeEvent& event, const AllArguments& arguments, int64_t process,
                 int64_t thread, std::string& json) {
  const std::string_view category = arguments.Find("category").value_or(RawJson()).raw;
  const bool is_instant = event.name == "[memory]" || category == "cpu_instant_event";
  fmt::format_to(
      std::back_inserter(json),
      R"({{"ph":"{}","cat":"{}","name":"{}","pid":{},"tid":{},"ts":"{}","dur":"{}","args":{{)",
      is_instant ? 'i' : 'X', category, event.name, process, thread, event.start, event.duration);
  for (const auto& [key, value] : arguments.list) {
    if (key == "category") continue;
    if (json.back() != '{') json += ',';
    json.append("\"").append(key).append("\":");
    if (value.kind != RawJson::Kind::kString) {
      json += value.raw;
    } else if (key.starts_with("Input ") || key == "Concrete Inputs" || key == "grid" ||
               key == "block") {
      json += value.Text();  // An export has lists as text.
    } else {
      json.append("\"").append(value.raw) += '"';
    }
  }
  json += "}},\n";
}

// The number at the end of "/device:GPU:2" and "Stream #7", or before " annotations".
int64_t LastNumberIn(std::string_view name) {
  const size_t end = name.find_last_of("0123456789") + 1;
  const size_t begin = name.substr(0, end).find_last_not_of("0123456789") + 1;
  return FixedPoint(name.substr(begin, end - begin), 0).value_or(-1);
}

}  // namespace

absl::Status WriteAsKineto(const FileReader& file, const CopyLayout& layout, int fd) {
  std::string json = R"({"schemaVersion":1,)";
  if (const std::optional<uint32_t> rank = layout.host.starts_with("rank")
                                               ? NumberIn<uint32_t>(layout.host.substr(4))
                                               : std::nullopt)
    json += fmt::format(R"("distributedInfo":{{"rank":{}}},)", *rank);
  json += R"("traceEvents":[)";
  std::vector<std::pair<int64_t, int64_t>> ids;  // Beside the threads.
  for (const CopyLayout::Thread& thread : layout.threads) {
    const std::string_view plane = layout.processes[thread.process].plane;
    const auto [pid, tid] = ids.emplace_back(
        plane.starts_with("/device:") ? std::pair(LastNumberIn(plane), LastNumberIn(thread.name))
                                      : std::pair(int64_t{0}, thread.id));
    if (plane.starts_with("/device:")) continue;
    json +=
        fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}},)",
                    pid, tid, nlohmann::json(thread.name).dump());
  }
  uint64_t written = 0;
  absl::Status status;
  const auto flush = [&] {
    status.Update(
        WriteCopy(fd, std::exchange(written, written + json.size()), json, file.info().location));
    json.clear();
  };
  const auto add = [&](size_t, uint64_t, const ChromeEvent& event, const AllArguments& arguments) {
    const CopyLayout::Thread* thread = event.is_span() ? layout.ThreadOf(event) : nullptr;
    if (thread == nullptr) return;
    const auto [pid, tid] = ids[thread - layout.threads.data()];
    AppendEvent(event, arguments, pid, tid, json);
    if (json.size() > 1 << 20) flush();
  };
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<TraceText> text, TraceText::Open(file));
  FP_ASSIGN_OR_RETURN(const TraceEnd end, text->Scan<AllArguments>(1, add));
  // Its reader finds the same losses: an event with no time for each that was skipped, and no end.
  for (uint64_t i = 0; i < end.skipped; ++i) json += "{\"ph\":\"X\"},\n";
  if (!end.is_cut) json += "]}";
  flush();
  return status;
}

}  // namespace fleetprof
