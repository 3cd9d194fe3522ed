// Perfetto's own format. Each track is a sequence of packets, which has its own interned texts and
// gives each time as a difference from the last.
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <fmt/core.h>

#include <bit>
#include <protozero/varint.hpp>
#include <queue>

#include "base/bytes_of.h"
#include "base/text.h"
#include "export/encoding.h"
#include "export/perfetto_schema.h"

namespace fleetprof {
namespace perfetto {
namespace {

// protozero's writer moves a nested message once it knows its length, which is too slow for
// every event. These write in place.
[[gnu::always_inline]] inline void PutNumber(uint32_t field, uint64_t number, ByteBuffer& out) {
  out.AppendVarint(field << 3).AppendVarint(number);
}

[[gnu::always_inline]] inline void PutLength(uint32_t field, size_t length, ByteBuffer& out) {
  out.AppendVarint(field << 3 | 2).AppendVarint(length);
}

// Of the above, for a field whose number is below 16.
size_t SizeOfHead(uint64_t number) { return 1 + protozero::length_of_varint(number); }

std::string Number(uint32_t field, uint64_t number) {
  ByteBuffer out;
  PutNumber(field, number, out);
  return std::move(out).Take();
}

std::string Bytes(uint32_t field, std::string_view bytes) {
  ByteBuffer out;
  PutLength(field, bytes.size(), out);
  return std::move(out.Append(bytes)).Take();
}

// Numbers texts: `first`, then every `stride`th. So several of them can number one sequence's.
class Interner {
 public:
  Interner(uint64_t first, uint64_t stride) : next_(first), stride_(stride) {}

  // `kKind` is a field of InternedData.
  template <uint32_t kKind>
  [[gnu::always_inline]] uint64_t IidOf(std::string_view text) {
    Kind& kind = kinds_[kKind == kEventNames ? 0 : kKind == kAnnotationNames ? 1 : 2];
    const auto*& recent =
        kind.by_address[reinterpret_cast<uintptr_t>(text.data()) * 0x9e3779b97f4a7c15 >> 56];
    if (recent == nullptr || recent->first != text) recent = &Find(kKind, kind, text);
    return recent->second;
  }

  // The entries made since the last call, which must precede their use.
  bool has_fresh() const { return !fresh_.empty(); }
  std::string TakeFresh() { return Bytes(kInternedData, std::exchange(fresh_, {})); }

  // A text that is forgotten gets a new number when it comes again.
  void ForgetIfOver(size_t bytes) {
    if (bytes_ <= bytes) return;
    kinds_ = {};
    bytes_ = 0;
  }

  uint64_t next() const { return next_; }

 private:
  struct Kind {
    absl::node_hash_map<std::string, uint64_t> iids;
    // Most texts lie in a table of the file's, so their address finds them sooner than their hash.
    std::array<const std::pair<const std::string, uint64_t>*, 256> by_address{};
  };

  const std::pair<const std::string, uint64_t>& Find(uint32_t field, Kind& kind,
                                                     std::string_view text) {
    const auto known = kind.iids.find(absl::string_view(text.data(), text.size()));
    if (known != kind.iids.end()) return *known;
    fresh_ += Bytes(field, Number(kIid, next_) + Bytes(kInternedText, ToValidUtf8(text)));
    bytes_ += text.size();
    return *kind.iids.emplace(text, std::exchange(next_, next_ + stride_)).first;
  }

  uint64_t next_;
  const uint64_t stride_;
  std::array<Kind, 3> kinds_;
  size_t bytes_ = 0;
  std::string fresh_;
};

void PutAnnotations(std::span<const ArgumentReader::Entry> arguments, Interner& texts,
                    ByteBuffer& out) {
  for (const auto& [name, argument] : arguments) {
    if (!argument.has_value()) continue;
    // Two numbers are so short that their length takes one byte.
    PutLength(kAnnotation, 0, out);
    const size_t first = out.size();
    PutNumber(kAnnotationNameIid, texts.IidOf<kAnnotationNames>(name), out);
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_integral_v<T>) {
            PutNumber(std::is_signed_v<T> ? kIntValue : kUintValue, value, out);
          } else if constexpr (std::is_same_v<T, double>) {
            static_assert(std::endian::native == std::endian::little);
            out.Append(static_cast<char>(kDoubleValue << 3 | 1)).Append(BytesOf(value));
          } else if constexpr (std::is_same_v<T, std::string_view>) {
            PutNumber(kStringValueIid, texts.IidOf<kAnnotationStrings>(value), out);
          } else if constexpr (std::is_same_v<T, ArgumentView::Binary>) {
            PutNumber(kStringValueIid, texts.IidOf<kAnnotationStrings>(DescribeBinary(value)), out);
          }
        },
        argument.value());
    out[first - 1] = static_cast<char>(out.size() - first);
  }
}

class Sequence final : public TrackEncoder {
 public:
  explicit Sequence(const ThreadedTrack& threaded)
      : threaded_(threaded),
        track_(threaded.track),
        id_(Number(kSequenceId, threaded.first_thread)),
        membership_(id_ + Number(kSequenceFlags, kNeedsState)) {}

  // What the events of a type share is interned once, and the rest once in each block.
  absl::Status InternTypes(ArgumentReader& arguments) {
    Interner texts(1, 1);
    ByteBuffer fields;
    for (size_t event = 0; event < track_.size(); ++event) {
      if (threaded_.lanes[event] == ThreadedTrack::kLeftOut) continue;
      const auto [entry, is_new] = fields_by_type_.try_emplace(track_.type[event]);
      if (!is_new) continue;
      const EventType& type = threaded_.plane.types[entry->first];
      FP_ASSIGN_OR_RETURN(const auto shared,
                          arguments.ReadShared(threaded_.plane_index, type.stored_id));
      fields.Clear();
      PutNumber(kEventType, kSliceBegin, fields);
      PutNumber(kEventNameIid, texts.IidOf<kEventNames>(type.name), fields);
      if (type.long_name != type.name) {
        PutAnnotations({{{"long_name", ArgumentView(type.long_name)}}}, texts, fields);
      }
      PutAnnotations(shared, texts, fields);
      entry->second = fields.view();
      if (texts.has_fresh()) interned_.push_back(Bytes(kPacket, membership_ + texts.TakeFresh()));
    }
    first_free_iid_ = texts.next();
    return absl::OkStatus();
  }

  absl::Status WriteBlock(size_t block, ArgumentReader& arguments,
                          BlockOutput& out) const override {
    if (block == 0) FP_RETURN_IF_ERROR(Describe(out));
    BlockState state{out, Interner(first_free_iid_ + block, threaded_.blocks.size())};
    const std::string zero = Number(kClockTime, 0);
    const std::string clocks =
        Bytes(kClock, Number(kClockId, kBootClock) + zero) +
        Bytes(kClock, Number(kClockId, kSequenceClock) + zero + Number(kIsIncremental, 1));
    out.Append(Bytes(kPacket, id_ + Bytes(kClockSnapshot, clocks)));

    for (size_t event = threaded_.blocks[block]; event < threaded_.EndOf(block); ++event) {
      if (threaded_.lanes[event] == ThreadedTrack::kLeftOut) continue;
      FP_RETURN_IF_ERROR(EndSlicesBy(SessionNs(track_.start[event]), state));
      FP_ASSIGN_OR_RETURN(const auto own,
                          arguments.ReadOwn(threaded_.plane_index, threaded_.track_index,
                                            track_.StoredIndex(event)));
      BeginSlice(event, own, state);
      FP_RETURN_IF_ERROR(out.FlushIfFull());
    }
    // Perfetto sorts by time, and keeps the file's order among equals.
    return EndSlicesBy(UINT64_MAX, state);
  }

 private:
  using End = std::pair<uint64_t, uint32_t>;  // A time, and a lane.

  struct BlockState {
    BlockOutput& out;
    Interner texts;
    uint64_t now = 0;
    std::priority_queue<End, std::vector<End>, std::greater<>> ends;
    ByteBuffer own;
  };

  // Rounding may put the session's first event a nanosecond before its start.
  uint64_t SessionNs(Picos time) const {
    return std::max<int64_t>(NearestNs(time) + threaded_.shift_ns, 0);
  }

  absl::Status Describe(BlockOutput& out) const {
    const std::string defaults =
        Number(kTimestampClockId, kSequenceClock) +
        Bytes(kTrackEventDefaults, Number(kTrackUuid, threaded_.first_thread));
    out.Append(Bytes(kPacket, id_ + Number(kSequenceFlags, kStateCleared) +
                                  Number(kFirstOnSequence, 1) + Bytes(kPacketDefaults, defaults)));
    const auto describe = [&](uint64_t id, uint32_t what, const std::string& fields) {
      const std::string about = Bytes(what, Number(kPid, threaded_.process) + fields);
      out.Append(Bytes(kPacket, id_ + Bytes(kTrackDescriptor, Number(kUuid, id) + about)));
      return out.FlushIfFull();
    };
    if (const auto& name = threaded_.process_name) {
      FP_RETURN_IF_ERROR(
          describe(threaded_.process, kProcess, Bytes(kProcessName, ToValidUtf8(*name))));
    }
    for (size_t lane = 0; lane < threaded_.threads; ++lane) {
      const uint64_t id = threaded_.first_thread + lane;
      FP_RETURN_IF_ERROR(
          describe(id, kThread, Number(kTid, id) + Bytes(kThreadName, threaded_.ThreadName(lane))));
    }
    for (const std::string& packet : interned_) {
      out.Append(packet);
      FP_RETURN_IF_ERROR(out.FlushIfFull());
    }
    return absl::OkStatus();
  }

  void BeginSlice(size_t event, std::span<const ArgumentReader::Entry> own,
                  BlockState& state) const {
    constexpr size_t kMostTextKept = 8 << 20;
    state.texts.ForgetIfOver(kMostTextKept);
    state.own.Clear();
    PutAnnotations(own, state.texts, state.own);
    if (state.texts.has_fresh()) {
      state.out.Append(Bytes(kPacket, membership_ + state.texts.TakeFresh()));
    }
    PutEvent(SessionNs(track_.start[event]), threaded_.lanes[event],
             fields_by_type_.find(track_.type[event])->second, state.own.view(), state);
    state.ends.emplace(SessionNs(track_.end(event)), threaded_.lanes[event]);
  }

  absl::Status EndSlicesBy(uint64_t time, BlockState& state) const {
    static constexpr char kEnd[] = {kEventType << 3, kSliceEnd};
    for (; !state.ends.empty() && state.ends.top().first <= time; state.ends.pop()) {
      PutEvent(state.ends.top().first, state.ends.top().second, {kEnd, sizeof kEnd}, {}, state);
      FP_RETURN_IF_ERROR(state.out.FlushIfFull());
    }
    return absl::OkStatus();
  }

  [[gnu::always_inline]] void PutEvent(uint64_t time, uint32_t lane, std::string_view fields,
                                       std::string_view own, BlockState& state) const {
    const uint64_t delta = time - std::exchange(state.now, time);
    const uint64_t thread = threaded_.first_thread + lane;
    const size_t size = (lane == 0 ? 0 : SizeOfHead(thread)) + fields.size() + own.size();
    ByteBuffer& out = state.out;
    PutLength(kPacket, membership_.size() + SizeOfHead(size) + size + SizeOfHead(delta), out);
    PutLength(kTrackEvent, size, out.Append(membership_));
    if (lane != 0) PutNumber(kTrackUuid, thread, out);
    PutNumber(kTimestamp, delta, out.Append(fields).Append(own));
  }

  const ThreadedTrack& threaded_;
  const Track& track_;
  const std::string id_;
  const std::string membership_;  // What each packet has that uses the sequence's state.
  absl::flat_hash_map<uint32_t, std::string> fields_by_type_;
  std::vector<std::string> interned_;  // Packets.
  uint64_t first_free_iid_ = 0;
};

class Encoding final : public TraceEncoding {
 public:
  // A file is known by its first packet, so even an empty export has one.
  std::string Head() const override { return Metadata("exported-by", "fleetprof"); }

  absl::StatusOr<std::unique_ptr<TrackEncoder>> For(const ThreadedTrack& track,
                                                    ArgumentReader& arguments) const override {
    auto sequence = std::make_unique<Sequence>(track);
    FP_RETURN_IF_ERROR(sequence->InternTypes(arguments));
    return sequence;
  }

  std::string Wrap(std::string_view piece) const override {
    return Bytes(kPacket, Bytes(kCompressedPackets, ToZlib(piece)));
  }

  std::string Tail(std::span<const std::string> problems) const override {
    std::string packets;
    for (size_t i = 0; i < problems.size(); ++i) {
      packets += Metadata(fmt::format("problem-{}", i + 1), ToValidUtf8(problems[i]));
    }
    return packets;
  }

 private:
  static std::string Metadata(std::string_view name, std::string_view text) {
    const std::string entry = Bytes(kMetadataName, name) + Bytes(kMetadataText, text);
    return Bytes(kPacket, Bytes(kChromeEvents, Bytes(kMetadata, entry)));
  }
};

}  // namespace
}  // namespace perfetto

std::unique_ptr<TraceEncoding> PerfettoEncoding() { return std::make_unique<perfetto::Encoding>(); }

}  // namespace fleetprof
