#include "query/event_order.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <numeric>
#include <set>

#include "base/id_map.h"
#include "base/parallel.h"
#include "query/event_values.h"

namespace fleetprof::sql {
namespace {

// The types that a run's events have, each with a slot of its own.
struct RunTypes {
  struct Slot {
    uint32_t type;
    uint32_t events = 0;
    uint32_t key = 0;  // Its number, and later its rank.
  };

  IdMap<uint32_t> slot_of_type;  // From 1.
  std::vector<Slot> slots;
  std::vector<std::pair<uint32_t, IdRange>> places;  // Of each rank, in the sorted list.
};

RunTypes CountTypes(const EventRun& run) {
  RunTypes types{IdMap<uint32_t>(
      std::min<size_t>(run.events->plane().types.size() / 2, run.positions.size()))};
  for (int64_t at = run.positions.begin; at < run.positions.end; ++at) {
    const uint32_t type = run.events->TypeIndexOf(run.RowAt(at));
    uint32_t& slot = types.slot_of_type[type];
    if (slot == 0) {
      types.slots.push_back({type});
      slot = types.slots.size();
    }
    ++types.slots[slot - 1].events;
  }
  return types;
}

// Numbers the distinct combinations of texts, and then ranks them.
class SortKeys {
 public:
  explicit SortKeys(std::span<const OrderTerm> order) : order_(order) {}

  uint32_t NumberOf(const TrackEvents& events, uint32_t type) {
    Key key;
    for (const OrderTerm& term : order_) {
      std::string digits;
      key.push_back(TextValue(events, type, term.column, digits));
      if (!digits.empty()) key.back() = *all_digits_.insert(digits).first;
    }
    return numbers_.try_emplace(std::move(key), numbers_.size()).first->second;
  }

  std::vector<uint32_t> RanksByNumber() const {
    std::vector<const Numbers::value_type*> sorted;
    sorted.reserve(numbers_.size());
    for (const auto& entry : numbers_) sorted.push_back(&entry);
    std::ranges::sort(sorted, [&](const auto* a, const auto* b) {
      for (size_t i = 0; i < order_.size(); ++i) {
        const auto relation = a->first[i] <=> b->first[i];
        if (std::is_neq(relation)) return std::is_lt(relation) != order_[i].is_descending;
      }
      return false;
    });
    std::vector<uint32_t> ranks(sorted.size());
    for (uint32_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]->second] = rank;
    return ranks;
  }

 private:
  using Key = absl::InlinedVector<std::optional<std::string_view>, 2>;
  using Numbers = absl::flat_hash_map<Key, uint32_t>;

  const std::span<const OrderTerm> order_;
  Numbers numbers_;
  std::set<std::string> all_digits_;
};

// A counting sort of the run's rows by their ranks.
Column<uint32_t> SortRows(const EventRun& run, RunTypes& types) {
  std::vector<uint32_t> by_rank(types.slots.size());
  std::iota(by_rank.begin(), by_rank.end(), 0);
  std::ranges::sort(by_rank, {}, [&](uint32_t slot) { return types.slots[slot].key; });
  int64_t end = 0;
  for (const uint32_t index : by_rank) {
    const RunTypes::Slot& slot = types.slots[index];
    if (types.places.empty() || types.places.back().first != slot.key) {
      types.places.push_back({slot.key, {end, end}});
    }
    end += slot.events;
    types.slot_of_type[slot.type] = types.places.size() - 1;
  }
  Column<uint32_t> rows(end);
  for (int64_t at = run.positions.begin; at < run.positions.end; ++at) {
    const size_t row = run.RowAt(at);
    rows[types.places[types.slot_of_type.Get(run.events->TypeIndexOf(row))].second.end++] = row;
  }
  return rows;
}

}  // namespace

OrderedEvents OrderEvents(std::span<const EventRun> runs, std::span<const OrderTerm> order) {
  std::vector<RunTypes> types(runs.size());
  ParallelFor(runs.size(), [&](size_t r) { types[r] = CountTypes(runs[r]); });
  SortKeys keys(order);
  for (size_t r = 0; r < runs.size(); ++r) {
    for (RunTypes::Slot& slot : types[r].slots)
      slot.key = keys.NumberOf(*runs[r].events, slot.type);
  }
  const std::vector<uint32_t> ranks = keys.RanksByNumber();
  OrderedEvents ordered{.lists = std::vector<Column<uint32_t>>(runs.size())};
  ParallelFor(runs.size(), [&](size_t r) {
    for (RunTypes::Slot& slot : types[r].slots) slot.key = ranks[slot.key];
    ordered.lists[r] = SortRows(runs[r], types[r]);
  });

  std::vector<size_t> next_of_rank(ranks.size() + 1);
  for (const RunTypes& each : types) {
    for (const auto& [rank, positions] : each.places) ++next_of_rank[rank + 1];
  }
  std::partial_sum(next_of_rank.begin(), next_of_rank.end(), next_of_rank.begin());
  ordered.runs.resize(next_of_rank.back());
  for (size_t r = 0; r < runs.size(); ++r) {
    for (const auto& [rank, positions] : types[r].places) {
      ordered.runs[next_of_rank[rank]++] = {runs[r].events, ordered.lists[r].begin(), positions};
    }
  }
  return ordered;
}

}  // namespace fleetprof::sql
