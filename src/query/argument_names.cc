#include "query/argument_names.h"

#include <absl/container/flat_hash_map.h>

#include "base/in_order.h"

namespace fleetprof::sql {
namespace {

class NameGatherer {
 public:
  // Names mostly come in the order of the last event of the type, which spares a look-up.
  void Add(int64_t id, uint32_t type, std::span<const ArgumentReader::Entry> arguments) {
    std::vector<RunsByName::value_type*>& expected = expected_[type];
    if (expected.size() < arguments.size()) expected.resize(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string_view name = arguments[i].name;
      if (expected[i] == nullptr || expected[i]->first != name) {
        auto found = runs_.find(name);
        if (found == runs_.end()) found = runs_.try_emplace(std::string(name)).first;
        expected[i] = &*found;
      }
      AddTo(expected[i]->second, id);
    }
  }

  RunsByName Take() && { return std::move(runs_); }

 private:
  static void AddTo(SpillVector<NameRun>& runs, int64_t id) {
    uint32_t times = 1;
    if (!runs.empty() && runs.back().first_id + runs.back().events > id) {
      times += runs.back().times;
      if (--runs.back().events == 0) runs.pop_back();
    }
    if (!runs.empty() && runs.back().first_id + runs.back().events == id &&
        runs.back().times == times) {
      ++runs.back().events;
    } else {
      runs.push_back({id, 1, times});
    }
  }

  RunsByName runs_;
  absl::flat_hash_map<uint32_t, std::vector<RunsByName::value_type*>> expected_;
};

}  // namespace

absl::StatusOr<RunsByName> FindArgumentNames(const Context& context, EventIndex& events,
                                             IdRange ids) {
  constexpr int64_t kBlockEvents = 1 << 16;
  std::vector<std::pair<TrackEvents*, IdRange>> blocks;
  for (int64_t id = ids.begin; id < ids.end; id = blocks.back().second.end) {
    TrackEvents& track = events.TrackOf(id);
    blocks.emplace_back(&track, ids.Within(track.ids()).Within({id, id + kBlockEvents}));
    track.StoredIndex(track.ids().size() - 1);  // After this, several threads may call it.
  }
  const auto new_maker = [&] {
    return [&, host = static_cast<const TimelineHost*>(nullptr),
            reader = std::unique_ptr<ArgumentReader>()](
               size_t index, const PieceSink<RunsByName>& give) mutable -> absl::Status {
      const auto [track, block] = blocks[index];
      if (std::exchange(host, &track->host()) != &track->host()) {
        reader = host->trace().details->NewArgumentReader();
      }
      NameGatherer names;
      for (int64_t id = block.begin; id < block.end; ++id) {
        const size_t row = id - track->ids().begin;
        FP_ASSIGN_OR_RETURN(
            const auto arguments,
            reader->Read(track->plane_index(), track->track_index(), track->StoredIndex(row)));
        names.Add(id, track->TypeIndexOf(row), arguments);
      }
      return give(std::move(names).Take());
    };
  };
  RunsByName all;
  FP_RETURN_IF_ERROR(MakeInOrder<RunsByName>(blocks.size(), new_maker, [&](const RunsByName& part) {
    for (const auto& [name, runs] : part) {
      SpillVector<NameRun>& joined = all[name];
      joined.insert(joined.end(), runs.begin(), runs.end());
    }
    return context.CheckLimits();
  }));
  return all;
}

}  // namespace fleetprof::sql
