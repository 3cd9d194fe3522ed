#include "import/xla/input/iterators.h"

#include <algorithm>
#include <map>

#include "base/spill.h"
#include "base/text.h"
#include "import/xla/input/calls.h"

namespace fleetprof {
namespace {

enum Wanted { kId, kParentId, kName, kStageId, kStageName };
constexpr std::string_view kWanted[] = {"id", "parent_id", "name", "_ipl_stage_id",
                                        "_ipl_stage_name"};

// Its id, or with none its events' name.
using Key = std::pair<int64_t, std::string_view>;

struct Found {
  Iterator iterator;
  std::optional<Key> consumer;
};

absl::Status AddThread(const HostSlice& host, size_t plane_index, size_t track_index,
                       const std::vector<bool>& is_stage, std::map<Key, Found>& all) {
  const Plane& plane = host.trace.planes[plane_index];
  const Track& track = plane.tracks[track_index];
  const SpillVector<NestedCall> calls = NestCalls(track, is_stage);
  if (calls.empty()) return absl::OkStatus();

  const Windows& window = host.WindowOf(plane_index);
  SpillVector<std::pair<const Key, Found>*> called(calls.size());
  FP_RETURN_IF_ERROR(host.trace.VisitEvents(
      plane_index, track_index, kWanted, [&](size_t event, std::span<const ArgumentView> found) {
        if (!is_stage[track.type[event]] || !window.Holds(track.start[event])) return;
        const EventType& type = plane.types[track.type[event]];
        const bool is_tf_data = !type.is_input_stage;
        const std::optional<int64_t> id = found[is_tf_data ? kId : kStageId].Integer();
        const auto [entry, is_new] = all.try_emplace(id ? Key(*id, {}) : Key(0, type.long_name));
        Iterator& iterator = entry->second.iterator;
        if (is_new) {
          iterator = {.path = std::string(type.long_name),
                      .label = ToValidUtf8(found[is_tf_data ? kName : kStageName].Text()),
                      .is_tf_data = is_tf_data,
                      .consumer_id = found[kParentId].Integer()};
          if (iterator.consumer_id) entry->second.consumer = Key(*iterator.consumer_id, {});
        }
        const NestedCall* call = FindCall(calls, event);
        iterator.calls.push_back({track.start[event], track.end(event)});
        iterator.self += static_cast<double>(call->self);
        called[call - calls.data()] = &*entry;
      }));

  // One that does not name its consumer has the stage that calls it. A tf.data pipeline that
  // another calls from a function stays its own, since its path says so.
  for (size_t i = 0; i < calls.size(); ++i) {
    const auto* caller = calls[i].caller ? called[*calls[i].caller] : nullptr;
    if (called[i] == nullptr || caller == nullptr || caller == called[i]) continue;
    auto& [iterator, consumer] = called[i]->second;
    const std::string& outer = caller->second.iterator.path;
    const bool fits = !iterator.is_tf_data ||
                      (iterator.path.starts_with(outer) && iterator.path.size() > outer.size());
    if (!consumer && fits) consumer = caller->first;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Iterator>> FindIterators(const HostSlice& host) {
  std::map<Key, Found> all;
  for (size_t p = 0; p < host.trace.planes.size(); ++p) {
    const Plane& plane = host.trace.planes[p];
    if (plane.kind != Plane::Kind::kHost) continue;
    std::vector<bool> is_stage;
    is_stage.reserve(plane.types.size());
    for (const EventType& type : plane.types) {
      is_stage.push_back(type.is_input_stage || IsIterator(type));
    }
    if (std::ranges::count(is_stage, true) == 0) continue;
    for (size_t t = 0; t < plane.tracks.size(); ++t) {
      FP_RETURN_IF_ERROR(AddThread(host, p, t, is_stage, all));
    }
  }

  std::vector<Key> keys;
  keys.reserve(all.size());
  for (const auto& [key, found] : all) keys.push_back(key);
  std::vector<Iterator> iterators;
  iterators.reserve(all.size());
  for (auto& [key, found] : all) {
    if (found.consumer && all.contains(*found.consumer)) {
      found.iterator.consumer = std::ranges::lower_bound(keys, *found.consumer) - keys.begin();
    }
    iterators.push_back(std::move(found.iterator));
  }
  return iterators;
}

}  // namespace fleetprof
