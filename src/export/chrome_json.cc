// Chrome's trace event JSON.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <cmath>

#include "base/json_string.h"
#include "export/encoding.h"

namespace fleetprof {
namespace {

// Readers in JavaScript would round a larger number, so that goes as text.
template <typename Integer>
void AppendDigits(Integer number, ByteBuffer& json) {
  if (std::abs(static_cast<double>(number)) < 0x1p53) {
    json.AppendDecimal(number);
  } else {
    json.Append(fmt::format("\"{}\"", number));
  }
}

void AppendMicroseconds(int64_t ns, ByteBuffer& json) {
  if (ns < 0) json.Append('-');
  ns = std::abs(ns);
  json.AppendDecimal(ns / 1000);
  if (ns % 1000 == 0) return;
  // The leading 1 keeps the zeros, and gives way to the point.
  char* const point = json.Room(4);
  json.Commit(std::to_chars(point, point + 4, 1000 + ns % 1000).ptr);
  *point = '.';
  // Perfetto multiplies by 1000 and truncates, which makes 1,000 ns of 1.001. A picosecond more
  // keeps the nanosecond.
  if (static_cast<int64_t>(static_cast<double>(ns) / 1000 * 1000) < ns) json.Append("001");
}

void AppendValue(const ArgumentView& argument, ByteBuffer& json) {
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_integral_v<T>) {
          AppendDigits(value, json);
        } else if constexpr (std::is_same_v<T, double>) {
          json.Append(std::isfinite(value) ? fmt::format("{}", value)
                                           : fmt::format("\"{}\"", value));
        } else if constexpr (std::is_same_v<T, std::string_view>) {
          AppendJsonString(value, json);
        } else if constexpr (std::is_same_v<T, ArgumentView::Binary>) {
          AppendJsonString(DescribeBinary(value), json);
        } else {
          json.Append("null");
        }
      },
      argument.value());
}

// Each is followed by a comma.
void AppendMembers(std::span<const ArgumentReader::Entry> arguments, ByteBuffer& json) {
  for (const auto& [name, value] : arguments) {
    AppendJsonString(name, json);
    AppendValue(value, json.Append(':'));
    json.Append(',');
  }
}

// The text that all events of a type have, kept for as many types as a few megabytes hold.
class TypeTexts {
 public:
  struct Text {
    std::string opening;  // The name, and the start of the arguments.
    std::string shared;
  };

  explicit TypeTexts(const ThreadedTrack& threaded) : threaded_(threaded) {}

  // Valid until the next call.
  absl::StatusOr<const Text*> Of(uint32_t index, ArgumentReader& arguments) {
    if (const auto known = texts_.find(index); known != texts_.end()) return &known->second;
    constexpr size_t kMostBytes = 4 << 20;
    if (bytes_ > kMostBytes) {
      texts_.clear();
      bytes_ = 0;
    }
    const EventType& type = threaded_.plane.types[index];
    FP_ASSIGN_OR_RETURN(const auto shared,
                        arguments.ReadShared(threaded_.plane_index, type.stored_id));
    json_.Clear();
    AppendJsonString(type.name, json_.Append(R"(,"name":)"));
    json_.Append(R"(,"args":{)");
    if (type.long_name != type.name) {
      AppendMembers({{{"long_name", ArgumentView(type.long_name)}}}, json_);
    }
    const size_t split = json_.size();
    AppendMembers(shared, json_);
    bytes_ += json_.size();
    const std::string_view both = json_.view();
    return &(texts_[index] = {std::string(both.substr(0, split)), std::string(both.substr(split))});
  }

 private:
  const ThreadedTrack& threaded_;
  absl::flat_hash_map<uint32_t, Text> texts_;
  size_t bytes_ = 0;
  ByteBuffer json_;
};

class JsonTrack final : public TrackEncoder {
 public:
  explicit JsonTrack(const ThreadedTrack& threaded)
      : threaded_(threaded),
        track_(threaded.track),
        event_head_(fmt::format(",\n{{\"ph\":\"X\",\"pid\":{},\"tid\":", threaded.process)) {}

  absl::Status WriteBlock(size_t block, ArgumentReader& arguments,
                          BlockOutput& json) const override {
    if (block == 0) FP_RETURN_IF_ERROR(DescribeAll(json));
    TypeTexts texts(threaded_);
    for (size_t event = threaded_.blocks[block]; event < threaded_.EndOf(block); ++event) {
      if (threaded_.lanes[event] == ThreadedTrack::kLeftOut) continue;
      FP_ASSIGN_OR_RETURN(const TypeTexts::Text* text, texts.Of(track_.type[event], arguments));
      FP_ASSIGN_OR_RETURN(const auto own,
                          arguments.ReadOwn(threaded_.plane_index, threaded_.track_index,
                                            track_.StoredIndex(event)));
      AppendEvent(event, *text, own, json);
      FP_RETURN_IF_ERROR(json.FlushIfFull());
    }
    return absl::OkStatus();
  }

 private:
  absl::Status DescribeAll(BlockOutput& json) const {
    if (threaded_.process_name)
      Describe("process", threaded_.process, *threaded_.process_name, json);
    for (size_t lane = 0; lane < threaded_.threads; ++lane) {
      Describe("thread", threaded_.first_thread + static_cast<int64_t>(lane),
               threaded_.ThreadName(lane), json);
      FP_RETURN_IF_ERROR(json.FlushIfFull());
    }
    return absl::OkStatus();
  }

  void Describe(std::string_view what, int64_t id, std::string_view name, ByteBuffer& json) const {
    const std::string head =
        fmt::format(R"({{"ph":"M","pid":{},{}"name":"{})", threaded_.process,
                    id == threaded_.process ? "" : fmt::format(R"("tid":{},)", id), what);
    json.Append(id == 1 ? "\n" : ",\n").Append(head).Append(R"(_name","args":{"name":)");
    AppendJsonString(name, json);
    json.Append("}},\n").Append(head).Append(R"(_sort_index","args":{"sort_index":)");
    json.AppendDecimal(id).Append("}}");
  }

  void AppendEvent(size_t event, const TypeTexts::Text& text,
                   std::span<const ArgumentReader::Entry> own, ByteBuffer& json) const {
    const Picos start = track_.start[event];
    const Picos duration = track_.duration[event];
    json.Append(event_head_).AppendDecimal(threaded_.first_thread + threaded_.lanes[event]);
    AppendMicroseconds(NearestNs(start) + threaded_.shift_ns, json.Append(R"(,"ts":)"));
    AppendMicroseconds(NearestNs(start + duration) - NearestNs(start), json.Append(R"(,"dur":)"));
    json.Append(text.opening);
    if (start % 1000 != 0 || duration % 1000 != 0) {
      const __int128 shifted = __int128{threaded_.shift_ns} * 1000 + start;
      json.Append(R"("start_ps":)");
      if (shifted == static_cast<int64_t>(shifted)) {
        AppendDigits(static_cast<int64_t>(shifted), json);
      } else {
        json.Append(fmt::format("\"{}\"", shifted));
      }
      AppendDigits(duration, json.Append(R"(,"duration_ps":)"));
      json.Append(',');
    }
    AppendMembers(own, json.Append(text.shared));
    if (json.view().back() == ',') json.Commit(&json[json.size() - 1]);
    json.Append("}}");
  }

  const ThreadedTrack& threaded_;
  const Track& track_;
  const std::string event_head_;
};

class ChromeJson final : public TraceEncoding {
 public:
  std::string Head() const override { return R"({"displayTimeUnit":"ns","traceEvents":[)"; }

  absl::StatusOr<std::unique_ptr<TrackEncoder>> For(const ThreadedTrack& track,
                                                    ArgumentReader&) const override {
    return std::make_unique<JsonTrack>(track);
  }

  std::string Wrap(std::string_view piece) const override { return std::string(piece); }

  std::string Tail(std::span<const std::string> problems) const override {
    ByteBuffer json;
    json.Append("\n],\"metadata\":{\"problems\":[");
    for (const std::string& problem : problems) {
      AppendJsonString(problem, json.Append(&problem == problems.data() ? "" : ","));
    }
    return std::string(json.Append("]}}\n").view());
  }
};

}  // namespace

std::unique_ptr<TraceEncoding> ChromeJsonEncoding() { return std::make_unique<ChromeJson>(); }

}  // namespace fleetprof
