#include "import/torch/track_builder.h"
#include <malloc.h>
#include <algorithm>

namespace fleetprof::torch {
namespace {

bool Precedes(const RawEvent& a, const RawEvent& b) {
  if (a.start_ns != b.start_ns) return a.start_ns < b.start_ns;
  return a.duration_ns != b.duration_ns ? a.duration_ns > b.duration_ns
                                        : a.place.offset < b.place.offset;
}

// Kineto writes a thread's ops, its Python calls and its launches each in order.
void SortChunk(SpillVector<RawEvent>& events) {
  constexpr int kMostRuns = 4;
  const auto precedes = [](const RawEvent& a, const RawEvent& b) { return Precedes(a, b); };
  auto sorted = std::is_sorted_until(events.begin(), events.end(), precedes);
  for (int runs = 1; sorted != events.end(); ++runs) {
    const auto next =
        runs < kMostRuns ? std::is_sorted_until(sorted, events.end(), precedes) : events.end();
    if (runs == kMostRuns) std::sort(sorted, next, precedes);
    std::inplace_merge(events.begin(), std::exchange(sorted, next), next, precedes);
  }
}

Picos PicosOf(int64_t ns) { return std::clamp<int64_t>(ns, 0, kMaxPicos / 1000) * 1000; }

struct ChunkCursor {
  const RawEvent* next;
  SortedChunk* chunk;

  bool operator<(const ChunkCursor& other) const { return Precedes(*other.next, *next); }
};

}  // namespace

void EventChunks::BeginChunk() {
  if (!chunks_.empty()) SortChunk(chunks_.back());
  chunks_.emplace_back().reserve(chunks_.size() > 1 ? kChunkSize : 0);
}

std::vector<SpillVector<RawEvent>> EventChunks::Take() && {
  if (!chunks_.empty()) SortChunk(chunks_.back());
  return std::move(chunks_);
}

Column<TextPlace> MergeChunks(std::vector<SortedChunk> chunks, int64_t origin_ns, Track& track) {
  size_t size = 0;
  std::vector<ChunkCursor> heap;
  for (SortedChunk& chunk : chunks) {
    size += chunk.events.size();
    heap.push_back({chunk.events.data(), &chunk});
  }
  track.start = Column<Picos>(size);
  track.duration = Column<Picos>(size);
  track.type = Column<uint32_t>(size);
  track.correlation_id = Column<uint32_t>(size);
  Column<TextPlace> places(size);
  std::make_heap(heap.begin(), heap.end());
  for (size_t row = 0, freed = 0; !heap.empty();) {
    std::pop_heap(heap.begin(), heap.end());
    auto& [next, chunk] = heap.back();
    const RawEvent* const end = chunk->events.data() + chunk->events.size();
    do {
      track.start[row] = PicosOf(next->start_ns - origin_ns);
      track.duration[row] = next->start_ns < origin_ns ? 0 : PicosOf(next->duration_ns);
      track.type[row] = chunk->kinds[next->kind];
      track.correlation_id[row] = next->number;
      places[row++] = next->place;
    } while (++next != end && (heap.size() == 1 || Precedes(*next, *heap.front().next)));
    if (next != end) {
      std::push_heap(heap.begin(), heap.end());
      continue;
    }
    chunk->events = SpillVector<RawEvent>();
    heap.pop_back();
    // Else the allocator keeps the chunks' pages, which are too scattered for it to use again.
    if (++freed % 16 == 0) malloc_trim(0);
  }
  return places;
}

}  // namespace fleetprof::torch
