#include "import/xplane/xspace_arguments.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>

namespace fleetprof::xspace {
namespace {

// About 20 MB. A parent that was stored after its children lies a few chunks from them.
constexpr size_t kChunksKept = 32;
// A chunk that was dropped is read an event at a time until that has cost as much as reading it
// whole. So no order of events makes each of them cost a chunk.
constexpr int kSingleReadsPerChunk = 256;

class XSpaceArgumentReader final : public ArgumentReader {
 public:
  XSpaceArgumentReader(const FileReader& file, std::span<const PlaneSource> planes)
      : file_(file), planes_(planes), shared_(planes.size()), names_(planes.size()) {}

  absl::StatusOr<std::span<const Entry>> Read(size_t plane, size_t track,
                                              uint32_t stored_index) override {
    FP_RETURN_IF_ERROR(ReadOwn(plane, track, stored_index).status());
    FP_ASSIGN_OR_RETURN(const std::span<const Entry> shared, ReadShared(plane, metadata_id_));
    entries_.insert(entries_.begin(), shared.begin(), shared.end());
    return std::span<const Entry>(entries_);
  }

  absl::StatusOr<std::span<const Entry>> ReadOwn(size_t plane, size_t track,
                                                 uint32_t stored_index) override {
    KnownChunk* const chunk = ChunkOf(plane, track, stored_index);
    if (chunk == nullptr) return absl::NotFoundError("no such event");
    try {
      const uint32_t index = stored_index - chunk->first;
      if (chunk->bytes.empty()) FP_RETURN_IF_ERROR(Fetch(*chunk, index));
      const auto [begin, size] = chunk->events[index];
      const std::string_view held = chunk->bytes.empty() ? single_event_ : chunk->bytes;
      Decode(NamesOf(plane), held.substr(chunk->bytes.empty() ? 0 : begin, size), held.end());
    } catch (const protozero::exception&) {
      return DamagedAt(chunk->stored.extent.begin);
    }
    return std::span<const Entry>(entries_);
  }

  absl::StatusOr<std::span<const Entry>> ReadShared(size_t plane, uint64_t stored_id) override {
    std::unique_ptr<Shared>& known = shared_[plane][stored_id];
    if (known != nullptr) return std::span<const Entry>(known->entries);
    auto shared = std::make_unique<Shared>();
    if (const Extent* entry = planes_[plane].FindMetadata(stored_id)) {
      FP_RETURN_IF_ERROR(ReadInto(shared->bytes, *entry));
      const StatNames& names = planes_[plane].stat_names;
      try {
        for (const Stat& stat : ParseMetadataEntry(shared->bytes).stats) {
          shared->entries.push_back({NameOf(names, stat.id), stat.View(names)});
        }
      } catch (const protozero::exception&) {
        return DamagedAt(entry->begin);
      }
    }
    known = std::move(shared);
    return std::span<const Entry>(known->entries);
  }

 private:
  struct Slice {
    uint32_t begin;
    uint32_t size;
  };

  struct KnownChunk {
    Chunk stored;
    uint32_t first;             // The stored index of its first event.
    std::vector<Slice> events;  // Empty until it has been read.
    std::string bytes;          // Empty unless it is held.
    int single_reads = 0;
  };

  struct Shared {
    std::string bytes;
    std::vector<Entry> entries;
  };

  // A plane's names, with those used last at hand.
  class Names {
   public:
    explicit Names(const StatNames& all) : all_(all) {}

    const StatNames& all() const { return all_; }
    std::string_view Of(uint64_t id) {
      auto& [known_id, name] = recent_[id % recent_.size()];
      if (known_id != id || name.empty()) [[unlikely]]
        name = NameOf(all_, known_id = id);
      return name;
    }

   private:
    const StatNames& all_;
    std::array<std::pair<uint64_t, std::string_view>, 512> recent_{};
  };

  Names& NamesOf(size_t plane) {
    if (!names_[plane]) names_[plane] = std::make_unique<Names>(planes_[plane].stat_names);
    return *names_[plane];
  }

  absl::Status ReadInto(std::string& bytes, Extent extent) const {
    bytes.resize(extent.size());
    FP_RETURN_IF_ERROR(file_.ReadAt(extent.begin, bytes));
    return file_.CheckUnchanged();
  }

  std::vector<KnownChunk>& ChunksOf(size_t plane, size_t track) {
    const auto [entry, is_new] = chunks_.try_emplace({plane, track});
    if (!is_new) return entry->second;
    uint32_t first = 0;
    for (const Chunk& chunk : planes_[plane].tracks[track].chunks) {
      entry->second.push_back({chunk, first});
      first += chunk.events;
    }
    return entry->second;
  }

  // Null if the track has no such event.
  KnownChunk* ChunkOf(size_t plane, size_t track, uint32_t stored_index) {
    const std::pair wanted(plane, track);
    if (last_chunk_ != nullptr && last_track_ == wanted &&
        stored_index - last_chunk_->first < last_chunk_->stored.events) {
      return last_chunk_;
    }
    std::vector<KnownChunk>& chunks = ChunksOf(plane, track);
    const auto chunk = std::ranges::partition_point(chunks, [&](const KnownChunk& each) {
      return each.first + each.stored.events <= stored_index;
    });
    last_track_ = wanted;
    return last_chunk_ = chunk == chunks.end() ? nullptr : &*chunk;
  }

  // Holds the chunk, or else reads that one event.
  absl::Status Fetch(KnownChunk& chunk, uint32_t index) {
    if (chunk.events.empty() || ++chunk.single_reads > kSingleReadsPerChunk) return Hold(chunk);
    const uint64_t offset = chunk.stored.extent.begin + chunk.events[index].begin;
    return ReadInto(single_event_, {offset, offset + chunk.events[index].size});
  }

  absl::Status Hold(KnownChunk& chunk) {
    std::string bytes;
    if (held_.size() == kChunksKept) {
      bytes.swap(held_.front()->bytes);  // Fresh memory would cost more than the reading.
      held_.pop_front();
    }
    FP_RETURN_IF_ERROR(ReadInto(bytes, chunk.stored.extent));
    if (chunk.events.empty()) {
      FP_ASSIGN_OR_RETURN(chunk.events, FindEvents(chunk.stored, bytes));
    }
    held_.push_back(&chunk);
    chunk.bytes = std::move(bytes);
    chunk.single_reads = 0;
    return absl::OkStatus();
  }

  static absl::StatusOr<std::vector<Slice>> FindEvents(const Chunk& chunk, std::string_view bytes) {
    if (bytes.size() > UINT32_MAX) return DamagedAt(chunk.extent.begin);
    std::vector<Slice> events;
    events.reserve(chunk.events);
    for (protozero::pbf_reader line = Reader(bytes); events.size() < chunk.events;) {
      if (!line.next(kLineEvent >> 3, protozero::pbf_wire_type::length_delimited)) {
        return DamagedAt(chunk.extent.begin);
      }
      const std::string_view event = TakeBytes(line);
      events.push_back({static_cast<uint32_t>(event.data() - bytes.data()),
                        static_cast<uint32_t>(event.size())});
    }
    return events;
  }

  void Decode(Names& names, std::string_view event, const char* readable_end) {
    entries_.clear();
    metadata_id_ = VisitStats(event, readable_end, [&](std::string_view bytes) {
      Entry& entry = entries_.emplace_back();
      const Stat stat = ParseStat(bytes, readable_end);
      entry.name = names.Of(stat.id);
      std::construct_at(&entry.value, stat.value_field == kStatReference
                                          ? ArgumentView(names.Of(stat.bits))
                                          : stat.View(names.all()));
    });
  }

  const FileReader& file_;
  const std::span<const PlaneSource> planes_;
  std::map<std::pair<size_t, size_t>, std::vector<KnownChunk>> chunks_;  // By plane and track.
  std::deque<KnownChunk*> held_;                                         // The oldest comes first.
  std::string single_event_;
  std::vector<absl::flat_hash_map<uint64_t, std::unique_ptr<Shared>>> shared_;  // By plane.
  std::vector<std::unique_ptr<Names>> names_;                                   // Likewise.
  std::pair<size_t, size_t> last_track_;
  KnownChunk* last_chunk_ = nullptr;
  // Of the event read last.
  std::vector<Entry> entries_;
  uint64_t metadata_id_ = 0;
};

}  // namespace

std::unique_ptr<ArgumentReader> MakeArgumentReader(const FileReader& file,
                                                   std::span<const PlaneSource> planes) {
  return std::make_unique<XSpaceArgumentReader>(file, planes);
}

}  // namespace fleetprof::xspace
