#include "import/xla/input/ops.h"

#include <algorithm>

#include "base/spill.h"
#include "base/text.h"
#include "import/xla/activities.h"
#include "import/xla/input/calls.h"

namespace fleetprof {
namespace {

enum Category : uint8_t { kNone, kEnqueue, kDemandedRead, kAdvancedRead, kPreprocessing, kUnknown };
constexpr std::string_view kCategoryNames[] = {
    "", "enqueue", "demanded file read", "advanced file read", "preprocessing", "unknown"};

Category CategoryOfIterator(std::string_view path) {
  constexpr std::string_view kReaders[] = {"::TFRecord", "::TextLine", "::FixedLengthRecord",
                                           "::SSTable",  "::RecordIO", "::ArrayRecord"};
  if (std::ranges::none_of(kReaders, [&](auto reader) { return path.ends_with(reader); })) {
    return kPreprocessing;
  }
  const bool is_cached =
      path.find("::MemoryReader") != path.npos || path.find("::MemoryWriter") != path.npos;
  return RunsAhead(path) || is_cached ? kAdvancedRead : kDemandedRead;
}

Category CategoryOfStage(std::string_view declared) {
  const std::string word = ToLower(declared);
  if (word == "enqueue") return kEnqueue;
  if (word == "read") return kDemandedRead;
  return word == "preprocessing" ? kPreprocessing : kUnknown;
}

Category CategoryOfType(const EventType& type) {
  if (type.is_input_stage) return kUnknown;  // Until its event says.
  if (IsIterator(type)) return CategoryOfIterator(type.long_name);
  const bool enqueues =
      TensorFlowOpType(type.long_name).value_or("").starts_with("InfeedEnqueue") ||
      StartsWithIgnoringCase(type.long_name, "MemcpyHToD");
  return enqueues ? kEnqueue : kNone;
}

class PlaneOps {
 public:
  PlaneOps(const HostSlice& host, size_t plane)
      : host_(host), plane_index_(plane), plane_(host.trace.planes[plane]) {
    for (const EventType& type : plane_.types) {
      categories_.push_back(CategoryOfType(type));
      // An op that an iterator runs on its own thread is not the iterator's own time.
      is_op_.push_back(categories_.back() != kNone || TensorFlowOpType(type.long_name));
    }
  }

  absl::Status AddTo(InputOps& ops) {
    if (std::ranges::all_of(categories_, [](Category each) { return each == kNone; })) {
      return absl::OkStatus();
    }
    times_.resize(plane_.types.size());
    for (size_t t = 0; t < plane_.tracks.size(); ++t) FP_RETURN_IF_ERROR(AddThread(t));
    for (size_t type = 0; type < times_.size(); ++type) {
      std::string_view name = plane_.types[type].long_name;
      if (categories_[type] == kEnqueue) name = name.substr(0, name.find(':'));
      for (size_t category = kEnqueue; category <= kUnknown; ++category) {
        const InputOpTimes& times = times_[type][category];
        if (times.count > 0) ops[{std::string(name), kCategoryNames[category]}].Add(times);
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status AddThread(size_t track_index) {
    const Track& track = plane_.tracks[track_index];
    const Windows& window = host_.WindowOf(plane_index_);
    const SpillVector<NestedCall> calls = NestCalls(track, is_op_);
    const auto add = [&](const NestedCall& call, Category category) {
      if (!window.Holds(track.start[call.event])) return;
      times_[track.type[call.event]][category].Add(
          {1, static_cast<double>(track.duration[call.event]), static_cast<double>(call.self)});
    };
    bool has_stages = false;
    for (const NestedCall& call : calls) {
      const Category category = categories_[track.type[call.event]];
      has_stages = has_stages || category == kUnknown;
      if (category != kNone && category != kUnknown) add(call, category);
    }
    if (!has_stages) return absl::OkStatus();
    constexpr std::string_view kCategory[] = {"_ipl_stage_cat"};
    return host_.trace.VisitEvents(plane_index_, track_index, kCategory,
                                   [&](size_t event, std::span<const ArgumentView> found) {
                                     if (categories_[track.type[event]] != kUnknown) return;
                                     add(*FindCall(calls, event), CategoryOfStage(found[0].Text()));
                                   });
  }

  const HostSlice& host_;
  const size_t plane_index_;
  const Plane& plane_;
  // These are by type.
  std::vector<Category> categories_;
  std::vector<bool> is_op_;
  std::vector<std::array<InputOpTimes, std::size(kCategoryNames)>> times_;
};

}  // namespace

absl::StatusOr<InputOps> MapInputOps(const HostSlice& host) {
  InputOps ops;
  for (size_t p = 0; p < host.trace.planes.size(); ++p) {
    if (host.trace.planes[p].kind == Plane::Kind::kHost) {
      FP_RETURN_IF_ERROR(PlaneOps(host, p).AddTo(ops));
    }
  }
  return ops;
}

}  // namespace fleetprof
