#include "run/packing.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <climits>
#include "base/text.h"
#include "import/chrome/outline.h"
#include "store/gzip.h"

namespace fleetprof::run {
namespace {

// Kineto writes its own keys before and after the events. Lists of process groups can be long.
constexpr uint64_t kEndSize = 4 << 20;

constexpr std::string_view kDistributedInfo = R"("distributedInfo")";

// What follows the first `mark`, or nothing.
std::string_view After(std::string_view text, std::string_view mark) {
  const size_t found = text.find(mark);
  return found == text.npos ? std::string_view() : text.substr(found + mark.size());
}

// Of the first event that has this quoted name, to a whole microsecond.
std::optional<int64_t> TimeOf(std::string_view name, std::string_view events, int64_t base_ns) {
  const std::optional<int64_t> ns =
      FixedPoint(FindValue(After(events, name), "ts").value_or(RawJson()).raw, 3);
  return ns >= 0 ? std::optional(base_ns + *ns / 1000 * 1000) : std::nullopt;
}

bool IsAllBookkeeping(std::string_view events) {
  while (!(events = Trim(After(events, R"("cat":)"))).empty()) {
    if (!events.starts_with(R"("Trace")") && !events.starts_with(R"("overhead")")) return false;
  }
  return true;
}

}  // namespace

uint64_t PackedTrace::size() const {
  uint64_t bytes = 0;
  for (const auto& piece : gzip) bytes += piece->size();
  return bytes;
}

absl::StatusOr<PackedTrace> PackTrace(const ByteSource& json, const std::optional<Place>& place,
                                      const std::string& host_name) {
  std::string front(std::min(json.size(), kEndSize), '\0');
  std::string back(front.size(), '\0');
  FP_RETURN_IF_ERROR(json.ReadAt(0, front));
  FP_RETURN_IF_ERROR(json.ReadAt(json.size() - back.size(), back));
  const size_t brace = front.find_first_not_of(" \t\r\n");
  const size_t events = front.find(R"("traceEvents")");
  if (events == front.npos || front[brace] != '{' || !Trim(back).ends_with('}')) {
    return absl::DataLossError("what PyTorch wrote is not a whole trace: the disk may be full");
  }
  const std::string_view header = std::string_view(front).substr(0, events);

  const int64_t base_ns = std::max<int64_t>(
      FindValue(header, "baseTimeNanoseconds").value_or(RawJson()).Integer().value_or(0), 0);
  PackedTrace packed{.is_idle = front.size() == json.size() && IsAllBookkeeping(front),
                     .start_ns = TimeOf(R"("process_sort_index")", back, base_ns),
                     .stop_ns = TimeOf(R"("Record Window End")", back, base_ns)};
  std::string added;
  const std::string_view stating = Contains(header, kDistributedInfo) ? header : back;
  if (Contains(stating, kDistributedInfo)) {
    const std::optional<int64_t> rank = OutlineOfHeader(stating).rank;
    if (rank && *rank <= INT_MAX) packed.rank = static_cast<int>(*rank);
  } else if (place) {
    packed.rank = place->rank;
    added += fmt::format("\n    {}: {{\"rank\": {}, \"world_size\": {}}},", kDistributedInfo,
                         place->rank, place->world_size);
  }
  if (!Contains(header, R"("host_name")")) {
    added += fmt::format("\n    \"host_name\": {},", nlohmann::json(ToValidUtf8(host_name)).dump());
  }

  Gzip gzip(Gzip::Effort::kFastest);
  const auto append = [&](std::string_view text, bool is_last) {
    std::string piece = gzip.Compress(text, is_last);
    piece.shrink_to_fit();
    if (!piece.empty())
      packed.gzip.push_back(std::make_shared<const std::string>(std::move(piece)));
  };
  append("{" + added, false);
  size_t to_skip = brace + 1;
  FP_RETURN_IF_ERROR(json.ForEachBlock([&](std::string_view block) {
    const size_t skipped = std::min(to_skip, block.size());
    to_skip -= skipped;
    append(block.substr(skipped), false);
    return absl::OkStatus();
  }));
  append("", true);
  return packed;
}

}  // namespace fleetprof::run
