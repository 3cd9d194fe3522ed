// Writes XSpace files, so that a test can state the truth and then ask for it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace fleetprof::test {

inline constexpr int64_t kUs = 1'000'000;
inline constexpr int64_t kMs = 1000 * kUs;
inline constexpr int64_t kSomeUnixNs = 1'798'192'800'000'000'000;

// Text is written as a reference into the string pool unless it is wrapped in one of these.
struct InlineText {
  std::string text;
};
struct RawBytes {
  std::string bytes;
};
using StatValue = std::variant<int64_t, double, std::string, InlineText, RawBytes>;
using Stats = std::vector<std::pair<std::string, StatValue>>;

struct LineBuilder {
  struct Event {
    std::string name;
    int64_t offset_ps;
    int64_t duration_ps;
    Stats stats;
    std::optional<int64_t> occurrences;
  };

  LineBuilder& Add(std::string event_name, int64_t offset_ps, int64_t duration_ps,
                   Stats stats = {});
  // An XLA op, as the CPU runtime records it.
  LineBuilder& AddOp(const std::string& op, int64_t offset_ps, int64_t duration_ps,
                     int64_t device_ordinal = 0);

  int64_t id;
  std::string name;
  int64_t timestamp_ns = 0;
  std::vector<Event> events;
};

struct PlaneBuilder {
  struct Metadata {
    std::string display_name;
    Stats stats;
  };

  // The line of that name, which is added if it is new.
  LineBuilder& Line(const std::string& line_name);

  std::string name;
  std::deque<LineBuilder> lines;
  std::map<std::string, Metadata> metadata;  // By event name; optional.
  Stats stats;
};

struct XSpaceBuilder {
  // The plane of that name, which is added if it is new.
  PlaneBuilder& Plane(const std::string& name);
  LineBuilder& Thread(const std::string& name) { return Plane("/host:CPU").Line(name); }
  void SetStartTime(int64_t unix_ns);
  // Stores the HLO of the program that AddOp's ops belong to.
  void SetOpcodes(const std::map<std::string, std::string>& opcodes_by_name);

  std::string Bytes() const;

  std::deque<PlaneBuilder> planes;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

}  // namespace fleetprof::test
