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
  void Add(std::string_view key, const RawJson& value);

  // A launch's correlation id, an op's number in autograd's sequence, or a collective's in its
  // group's.
  std::string_view number;
  std::string_view name;  // Of a thread.
  // A merged file has these.
  std::string_view rank;
  std::string_view own_process;

  // Makes `key` equal for equal kinds.
  void WriteKey(Category category, const ChromeEvent& event, std::string& key) const;

 private:
  struct Text {
    const char* data;
    size_t size;
  };

  void Set(Field field, std::string_view text) {
    fields_[static_cast<size_t>(field)] = {text.data(), text.size()};
    present_ |= 1U << static_cast<unsigned>(field);
  }

  uint32_t present_ = 0;
  std::array<Text, static_cast<size_t>(Field::kCount)> fields_;  // Only those present are set.
};

[[gnu::always_inline]] inline void KinetoArguments::Add(std::string_view key,
                                                        const RawJson& value) {
  const auto take = [&](std::string_view wanted, Field field) __attribute__((always_inline)) {
    if (key == wanted) Set(field, value.raw);
  };
  // Most arguments are not wanted, and their first letter shows that.
  switch (key.empty() ? '\0' : key[0]) {
    case 'C':
      take("Concrete Inputs", Field::kScalars);
      take("Call stack", Field::kCallStack);
      return take("Collective name", Field::kCollective);
    case 'D':
      return take("Dst Rank", Field::kDestination);
    case 'F':
      return take("Fwd thread id", Field::kForwardThread);
    case 'G':
      return take("Group size", Field::kGroupSize);
    case 'I':
      take("Input Dims", Field::kDimensions);
      take("Input dims", Field::kDimensions);
      take("Input type", Field::kElementTypes);
      return take("In msg nelems", Field::kElementsIn);
    case 'O':
      return take("Out msg nelems", Field::kElementsOut);
    case 'P':
      take("Process Group Name", Field::kGroupName);
      take("Process Group Description", Field::kGroupDescription);
      return take("Process Group Ranks", Field::kGroupRanks);
    case 'R':
      return take("Rank", Field::kRankInGroup);
    case 'S':
      if (key == "Sequence number" || (key == "Seq" && number.empty())) number = value.raw;
      return take("Src Rank", Field::kSource);
    case 'c':
      if (key == "correlation") number = value.raw;
      return;
    case 'd':
      return take("dtype", Field::kElementType);
    default:
      if (key == "name") name = value.raw;
      if (key == "rank") rank = value.raw;
      if (key == "pid_raw") own_process = value.raw;
  }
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
