// The parts of a trace that stay in its file until someone asks.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/status.h"

namespace fleetprof {

struct Argument {
  struct Bytes {
    size_t size;
    bool operator==(const Bytes&) const = default;
  };
  using Value = std::variant<std::monostate, int64_t, uint64_t, double, std::string, Bytes>;

  std::string name;
  Value value;

  bool operator==(const Argument&) const = default;
};

std::string ToString(const Argument::Value& value);

// Thread-safe. Each call reads the file again, and is ABORTED if the file has changed.
class Details {
 public:
  virtual ~Details() = default;

  // The arguments that the event shares with others of its name, then its own.
  virtual absl::StatusOr<std::vector<Argument>> Arguments(size_t plane, size_t track,
                                                          uint32_t stored_index) const = 0;

  // Visits the track's stored events in the file's order, with the text of each of the arguments
  // `names`: empty if the event has no such text. The views are valid during the call.
  using TextVisitor = std::function<void(size_t event, std::span<const std::string_view> text)>;
  virtual absl::Status VisitText(size_t plane, size_t track,
                                 std::span<const std::string_view> names,
                                 const TextVisitor& visit) const = 0;

  // Visits each compiled program with its serialised HloProto, which is valid during the call.
  using ProgramVisitor = std::function<void(uint64_t program_id, std::string_view hlo_proto)>;
  virtual absl::Status VisitPrograms(const ProgramVisitor& visit) const = 0;
};

}  // namespace fleetprof
