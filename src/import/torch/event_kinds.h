// What sets one kind of Kineto's events apart from another.
#pragma once

#include <array>
#include <string>
#include "import/chrome/events.h"

namespace fleetprof::torch {

enum class Category : uint8_t {
  // On the host.
  kOp,
  kAnnotation,
  kPython,
  kRuntime,  // A call of CUDA or HIP.
  kMemory,
  kFailedAllocation,
  kCounter,
  kOverhead,  // The profiler's own.
  kOther,
  // On a device.
  kKernel,
  kCopy,
  kMemset,
  kDeviceAnnotation,  // Drawn over the work that an annotation launched.
  kDeviceWait,
  // It marks where the profiler began or ended, or repeats what correlation ids say.
  kBookkeeping,
};

inline bool IsDeviceWork(Category category) {
  return category >= Category::kKernel && category <= Category::kMemset;
}

Category CategoryOf(const ChromeEvent& event);

// The arguments that tell one kind of event from another. All others stay in the file.
enum class Field : uint8_t {
  kDimensions,
  kElementTypes,
  kScalars,
  kCallStack,
  kForwardThread,
  // Of a collective.
  kCollective,
  kElementsIn,
  kElementsOut,
  kElementType,
  kGroupName,
  kGroupDescription,
  kGroupRanks,
  kGroupSize,
  kSource,
  kDestination,
  kRankInGroup,
  kCount,
};

// Picks what the importer needs from an event's arguments.
class KinetoArguments {
 public:
  bool Add(std::string_view key, const RawJson& value);

  // A launch's correlation id, an op's number in autograd's sequence, or a collective's in its
  // group's.
  std::string_view number;
  std::string_view name;  // Of a thread.
  // A merged file has these.
  std::string_view rank;
  std::string_view own_process;
  // An allocator's event has these.
  std::string_view allocated;
  std::string_view device_type;
  std::string_view device_id;

  // It is equal for equal kinds, and lies in `room`.
  std::string_view KeyOf(Category category, const ChromeEvent& event, std::string& room) const;

 private:
  struct Text {
    const char* data;
    size_t size;
  };

  static std::optional<Field> RareFieldOf(std::string_view key);

  void Set(Field field, std::string_view text) {
    fields_[static_cast<size_t>(field)] = {text.data(), text.size()};
    present_ |= 1U << static_cast<unsigned>(field);
  }

  uint32_t present_ = 0;
  std::array<Text, static_cast<size_t>(Field::kCount)> fields_;  // Only those present are set.
};

[[gnu::always_inline]] inline bool KinetoArguments::Add(std::string_view key,
                                                        const RawJson& value) {
  const auto is = [&](std::string_view wanted)
                      __attribute__((always_inline)) { return AreEqual(key, wanted); };
  const auto set = [&](Field field) { return Set(field, value.raw), true; };
  const auto keep = [&](std::string_view& member) { return member = value.raw, true; };
  if (is("correlation") || is("Sequence number")) return keep(number);
  if (is("Input Dims") || is("Input dims")) return set(Field::kDimensions);
  if (is("Input type")) return set(Field::kElementTypes);
  if (is("Concrete Inputs")) return set(Field::kScalars);
  if (is("Fwd thread id")) return set(Field::kForwardThread);
  if (is("rank")) return keep(rank);
  if (is("pid_raw")) return keep(own_process);
  if (is("name")) return keep(name);
  if (is("Seq")) return !number.empty() || keep(number);
  if (is("Total Allocated")) return keep(allocated);
  if (is("Device Type")) return keep(device_type);
  if (is("Device Id")) return keep(device_id);
  const std::optional<Field> field = RareFieldOf(key);
  return field && set(*field);
}

// What the events with one key have in common.
class EventKind {
 public:
  explicit EventKind(std::string_view key);

  Category category;
  bool has_number;
  std::string name;  // Valid UTF-8.

  // As it stands in the file, without quotes; empty if absent.
  std::string_view Raw(Field field) const;
  std::string Text(Field field) const { return RawJson{RawJson::Kind::kString, Raw(field)}.Text(); }
  std::optional<int64_t> Integer(Field field) const { return FixedPoint(Raw(field), 0); }
  std::vector<RawJson> List(Field field) const {
    return RawJson{RawJson::Kind::kArray, Raw(field)}.Elements();
  }

 private:
  std::string fields_;
};

}  // namespace fleetprof::torch
