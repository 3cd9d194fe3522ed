// The decoder beside protobuf's own parser, on seeded random input.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <map>
#include <random>

#include "support/read_trace.h"

namespace fleetprof {
namespace {

namespace pb = google::protobuf;

constexpr std::string_view kSchema = R"(syntax = "proto3";
  message Space { repeated Plane planes = 1; }
  message Plane { bytes name = 2; repeated Line lines = 3;
                  repeated Entry events = 4; repeated Entry stats = 5; }
  message Entry { uint64 key = 1; Metadata value = 2; }
  message Metadata { bytes name = 2; }
  message Line { uint64 id = 1; uint64 timestamp_ns = 3; repeated Event events = 4; }
  message Event { uint64 name = 1; uint64 offset = 2; uint64 duration = 3; repeated Stat stats = 4; }
  message Stat { uint64 name = 1; oneof value { double real = 2; uint64 natural = 3; int64 whole = 4;
                                                bytes text = 5; uint64 reference = 7; } })";
constexpr std::string_view kAsked[] = {"hlo_op", "program_id", "device_offset_ps", "rare"};

// Writes what the wire format allows and no usual writer does: fields in any order, given twice or
// unknown, numbers longer than they need be, and ids far apart.
class RandomWriter {
 public:
  explicit RandomWriter(uint64_t seed) : random_(seed), oddness_(seed % 3 * 15) {
    for (uint64_t i = 0; i < 40; ++i) ids_.push_back(IsOdd() ? Number(64) : 1 + i * (1 + seed % 9));
  }

  std::string Space() {
    std::vector<std::string> fields = {Field(2, "/host:CPU")};
    for (uint64_t line = 1; line <= 3; ++line) {
      std::vector<std::string> parts = {Field(1, line), Field(3, Number(30))};
      for (uint64_t i = Below(400); i > 0; --i) parts.push_back(Field(4, Event()));
      fields.push_back(Field(3, Join(parts)));
    }
    // The last ids stay without a name.
    for (size_t i = 0; i + 2 < ids_.size(); ++i) {
      const std::string stat = i < 3 ? std::string(kAsked[i]) : i == 30 ? "rare" : Text();
      fields.push_back(Field(4, Join({Field(1, ids_[i]), Field(2, Field(2, Text()))})));
      fields.push_back(Field(5, Join({Field(1, ids_[i]), Field(2, Field(2, stat))})));
    }
    return Field(1, Join(fields));
  }

 private:
  uint64_t Below(uint64_t bound) { return random_() % bound; }
  bool IsOdd() { return Below(100) < oddness_; }
  uint64_t Number(int most_bits) { return random_() >> (63 - Below(most_bits)); }
  uint64_t Id() { return ids_[Below(1 + Below(ids_.size()))]; }
  std::string Text() {
    return std::string(Below(20) == 0 ? 200 : 1, '"') + std::to_string(Below(99));
  }

  std::string Varint(uint64_t value, size_t longest) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    for (; bytes.size() + 1 < longest && IsOdd(); value = 0)
      bytes += static_cast<char>(value | 0x80);
    return bytes + static_cast<char>(value);
  }

  std::string Field(uint32_t number, uint64_t value) {
    return Varint(number << 3, 4) + Varint(value, 10);
  }

  std::string Field(uint32_t number, const std::string& bytes) {
    return Varint(number << 3 | 2, 4) + Varint(bytes.size(), 4) + bytes;
  }

  std::string Join(std::vector<std::string> fields) {
    if (IsOdd()) fields.push_back(Below(2) == 0 ? Field(99, Number(64)) : Field(20, Text()));
    if (IsOdd()) std::ranges::shuffle(fields, random_);
    return fmt::format("{}", fmt::join(fields, ""));
  }

  std::string Event() {
    std::vector<std::string> fields = {Field(1, Id()), Field(2, Number(60)), Field(3, Number(60))};
    if (IsOdd()) fields.erase(fields.begin() + Below(3));
    if (IsOdd()) fields.push_back(Field(2 + Below(2), Number(60)));
    for (uint64_t i = Below(5); i > 0; --i) {
      const std::string values[] = {"\x11" + std::string(8, static_cast<char>(Below(64))),
                                    Field(3, Number(64)), Field(4, Number(64)), Field(5, Text()),
                                    Field(7, Id())};
      fields.push_back(Field(4, Join({Field(1, Id()), values[Below(std::size(values))]})));
    }
    return Join(fields);
  }

  std::mt19937_64 random_;
  const uint64_t oddness_;  // Per cent.
  std::vector<uint64_t> ids_;
};

struct Parsed {
  const pb::Message& message;

  const pb::FieldDescriptor* Field(const char* name) const {
    return message.GetDescriptor()->FindFieldByName(name);
  }
  const pb::Reflection& fields() const { return *message.GetReflection(); }
  uint64_t Number(const char* name) const { return fields().GetUInt64(message, Field(name)); }
  std::string Text(const char* name) const { return fields().GetString(message, Field(name)); }

  std::vector<Parsed> All(const char* name) const {
    std::vector<Parsed> all;
    all.reserve(fields().FieldSize(message, Field(name)));
    for (int i = 0; i < fields().FieldSize(message, Field(name)); ++i) {
      all.push_back({fields().GetRepeatedMessage(message, Field(name), i)});
    }
    return all;
  }

  std::map<uint64_t, std::string> Names(const char* name) const {
    std::map<uint64_t, std::string> names;
    for (const Parsed& entry : All(name)) {
      const Parsed value{entry.fields().GetMessage(entry.message, entry.Field("value"))};
      names[entry.Number("key")] = value.Text("name");
    }
    return names;
  }
};

std::string ValueOf(const Parsed& stat, std::map<uint64_t, std::string>& names) {
  const auto has = [&](const char* name) {
    return stat.fields().HasField(stat.message, stat.Field(name));
  };
  if (has("real")) return ToString(stat.fields().GetDouble(stat.message, stat.Field("real")));
  if (has("whole")) return ToString(stat.fields().GetInt64(stat.message, stat.Field("whole")));
  if (has("natural")) return ToString(stat.Number("natural"));
  return has("text") ? stat.Text("text") : names[stat.Number("reference")];
}

// By line, a text for each event in the file's order.
using Events = std::map<uint64_t, std::vector<std::string>>;

std::string Describe(std::string_view name, int64_t start, int64_t duration,
                     const std::vector<std::string>& arguments) {
  return fmt::format("{} {} {} {}", name, start, duration, fmt::join(arguments, "|"));
}

Events ByProtobuf(const pb::Message& space) {
  const Parsed plane = Parsed{space}.All("planes").at(0);
  auto event_names = plane.Names("events");
  auto stat_names = plane.Names("stats");
  Events events;
  for (const Parsed& line : plane.All("lines")) {
    for (const Parsed& event : line.All("events")) {
      std::vector<std::string> arguments(std::size(kAsked));
      for (const Parsed& stat : event.All("stats")) {
        const auto* asked = std::ranges::find(kAsked, stat_names[stat.Number("name")]);
        if (asked != std::end(kAsked)) arguments[asked - kAsked] = ValueOf(stat, stat_names);
      }
      const uint64_t start = 1000 * line.Number("timestamp_ns") + event.Number("offset");
      events[line.Number("id")].push_back(
          Describe(event_names[event.Number("name")], start, event.Number("duration"), arguments));
    }
  }
  return events;
}

Events ByDecoder(const Trace& trace) {
  const Plane& plane = trace.planes.at(0);
  Events events;
  for (size_t t = 0; t < plane.tracks.size(); ++t) {
    const Track& track = plane.tracks[t];
    const auto add = [&](size_t event, std::span<const ArgumentView> found) {
      std::vector<std::string> arguments;
      for (const ArgumentView& each : found)
        arguments.push_back(ToString(Argument::CopyOf("", each).value));
      const EventType& type = plane.types[track.type[event]];
      if (!found[0].Text().empty()) {
        EXPECT_EQ(type.op, found[0].Text());
      }
      events[track.id].push_back(
          Describe(type.name, track.start[event], track.duration[event], arguments));
    };
    EXPECT_TRUE(trace.VisitEvents(0, t, kAsked, add).ok());
    EXPECT_TRUE(std::ranges::is_sorted(track.start));
  }
  return events;
}

TEST(ProtobufAgreement, BothReadTheSameEventsFromRandomInput) {
  pb::io::ArrayInputStream text(kSchema.data(), kSchema.size());
  pb::io::Tokenizer tokens(&text, nullptr);
  pb::FileDescriptorProto schema;
  ASSERT_TRUE(pb::compiler::Parser().Parse(&tokens, &schema));
  schema.set_name("space.proto");
  pb::DescriptorPool pool;
  pb::DynamicMessageFactory factory;
  const pb::Message* prototype = factory.GetPrototype(pool.BuildFile(schema)->message_type(0));

  for (uint64_t seed = 0; seed < 60; ++seed) {
    const std::string bytes = RandomWriter(seed).Space();
    const std::unique_ptr<pb::Message> space(prototype->New());
    ASSERT_TRUE(space->ParseFromString(bytes)) << seed;
    const Events expected = ByProtobuf(*space);
    ASSERT_FALSE(expected.empty());
    for (const size_t chunk_size : {700, 1 << 20}) {
      const absl::StatusOr<Trace> trace = test::ReadTrace(bytes, chunk_size);
      ASSERT_TRUE(trace.ok()) << seed << ": " << trace.status();
      ASSERT_EQ(ByDecoder(*trace), expected) << seed;
    }
  }
}

}  // namespace
}  // namespace fleetprof
