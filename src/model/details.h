// The parts of a trace that stay in its file until someone asks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "model/argument.h"

namespace fleetprof {

// Reads all the arguments of one event after another. It keeps the parts of the file that it read
// last, so going along a few tracks at a time reads each part about once. For one thread.
class ArgumentReader {
 public:
  struct Entry {
    std::string_view name;
    ArgumentView value;
  };

  virtual ~ArgumentReader() = default;

  // Those that the event shares with others of its name, then its own. Valid until the next call.
  virtual absl::StatusOr<std::span<const Entry>> Read(size_t plane, size_t track,
                                                      uint32_t stored_index) = 0;
  // The second part of that alone. Valid until the next call of either.
  virtual absl::StatusOr<std::span<const Entry>> ReadOwn(size_t plane, size_t track,
                                                         uint32_t stored_index) = 0;
  // The first part, by the `stored_id` of the event's type. Valid for as long as this reader.
  virtual absl::StatusOr<std::span<const Entry>> ReadShared(size_t plane, uint64_t stored_id) = 0;
};

// With no value if there is none of that name.
inline ArgumentView ValueIn(std::span<const ArgumentReader::Entry> entries, std::string_view name) {
  const auto found = std::ranges::find(entries, name, &ArgumentReader::Entry::name);
  return found == entries.end() ? ArgumentView() : found->value;
}

// Thread-safe. Each call reads the file again, and is ABORTED if the file has changed.
class Details {
 public:
  virtual ~Details() = default;

  // The arguments that the event shares with others of its name, then its own.
  virtual absl::StatusOr<std::vector<Argument>> Arguments(size_t plane, size_t track,
                                                          uint32_t stored_index) const = 0;

  // For the arguments of many events. This must outlive it.
  virtual std::unique_ptr<ArgumentReader> NewArgumentReader() const = 0;

  // Is given the arguments that were asked for, in the order of their names. They are valid during
  // the call, and have no value where they are absent.
  using Visitor = std::function<void(size_t index, std::span<const ArgumentView> arguments)>;

  // With kAtOnce, several threads may call the visitor, each for a part of the track.
  enum class Visits { kInOrder, kAtOnce };

  // Visits the track's stored events in the file's order, with their own arguments.
  virtual absl::Status VisitEvents(size_t plane, size_t track,
                                   std::span<const std::string_view> names, const Visitor& visit,
                                   Visits visits) const = 0;

  // Visits each index of `stored_ids`, with the arguments that the type of that id gives its
  // events.
  virtual absl::Status VisitTypes(size_t plane, std::span<const uint64_t> stored_ids,
                                  std::span<const std::string_view> names,
                                  const Visitor& visit) const = 0;

  // Whether the plane knows the name at all. It reads nothing.
  virtual bool MayHave(size_t plane, std::string_view argument) const = 0;

  // Whether any event of the track may have one of these as its own. It reads nothing.
  virtual bool TrackMayHave(size_t plane, size_t track,
                            std::span<const std::string_view> names) const = 0;

  // Visits each compiled program with its serialised HloProto, which is valid during the call.
  using ProgramVisitor = std::function<void(uint64_t program_id, std::string_view hlo_proto)>;
  virtual absl::Status VisitPrograms(const ProgramVisitor& visit) const = 0;
};

}  // namespace fleetprof
