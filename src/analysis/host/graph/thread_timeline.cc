#include "analysis/host/graph/thread_timeline.h"
#include <absl/container/flat_hash_map.h>
#include <algorithm>
#include "model/importer.h"

namespace fleetprof {
namespace {

using Mode = Piece::Mode;

// Collects pieces, and keeps their number in proportion to the steps rather than to the events.
class PieceWriter {
 public:
  // Pieces must follow each other from `begin` on.
  PieceWriter(Grain grain, Picos begin)
      : grain_(grain), longest_glue_(std::min(grain.silence, kLongestGlue)), kept_until_(begin) {}

  void Add(Interval span, uint32_t use, WorkKind kind, Mode mode, uint32_t site) {
    // The Python between two launches is a part of what launching costs.
    if (kind == WorkKind::kLaunch) {
      launch_ = use;
      glue_until_ = span.end + longest_glue_;
    } else if (span.end < glue_until_ && mode == Mode::kWork &&
               (kind == WorkKind::kHostCode || kind == WorkKind::kUntraced)) {
      use = launch_;
    }
    // Of reads that return at once, and follow each other closely, one stands for all.
    if (mode == Mode::kRead && span.end - last_read_ < grain_.sample) mode = Mode::kWork;
    if (mode == Mode::kRead) last_read_ = span.end;
    if (mode != Mode::kWork || span.length() >= grain_.sample) {
      Flush(span.begin);
      Keep({span, use, mode, site});
      kept_until_ = span.end;
      return;
    }
    // As in a sampling profiler, the piece that fills a sample stands for all of it.
    sampled_ = use;
    if (span.end - kept_until_ >= grain_.sample) Flush(span.end);
  }

  Pieces Finish(Picos end) && {
    Flush(end);
    return std::move(pieces_);
  }

 private:
  static constexpr Picos kLongestGlue = 1'000'000'000;

  void Flush(Picos time) {
    if (time > kept_until_) Keep({{std::exchange(kept_until_, time), time}, sampled_});
  }

  void Keep(const Piece& piece) {
    Piece* const last = pieces_.empty() ? nullptr : &pieces_.back();
    if (last != nullptr && last->use == piece.use && last->mode == piece.mode &&
        last->site + piece.site == 0) {
      last->span.end = piece.span.end;
    } else {
      pieces_.push_back(piece);
    }
  }

  const Grain grain_;
  const Picos longest_glue_;
  Picos kept_until_;
  uint32_t sampled_ = UseTable::kRoot;
  uint32_t launch_ = UseTable::kRoot;
  Picos glue_until_ = -kMaxPicos;
  Picos last_read_ = -kMaxPicos;
  Pieces pieces_;
};

std::optional<WorkKind> KindOfSpan(const Label& label, const SpanMeaning& meaning) {
  switch (label.activity) {
    case Activity::kInput:
      return WorkKind::kInput;
    case Activity::kCompile:
      return WorkKind::kCompile;
    default:
      return meaning.kind;
  }
}

// A checkpoint that launches a copy is still a checkpoint, but a compilation is one anywhere.
WorkKind KindInside(WorkKind outer, std::optional<WorkKind> own, Author author) {
  if (outer == WorkKind::kCompile || own == WorkKind::kGc || own == WorkKind::kCompile)
    return own == WorkKind::kGc ? *own : WorkKind::kCompile;
  if (outer == WorkKind::kInput || outer == WorkKind::kCheckpoint || outer == WorkKind::kGc)
    return outer;
  const bool stays = outer == WorkKind::kLaunch && author == Author::kLibrary;
  return own.value_or(stays ? outer : WorkKind::kHostCode);
}

class ThreadReader {
 public:
  ThreadReader(const LabelledTrack& thread, Interval extent, Grain grain,
               std::span<const SpanMeaning> meanings, UseTable& uses)
      : thread_(thread),
        extent_(extent),
        grain_(grain),
        meanings_(meanings),
        uses_(uses),
        writer_(grain, extent.begin),
        now_(extent.begin),
        is_telling_(meanings.size()) {
    ForEachWith(
        thread, [](const Label& label) { return label.activity == Activity::kCompile; },
        [&](size_t event) { compilations_.push_back(thread.track->start[event]); });
    for (const uint32_t type : thread.track->types_used)
      is_telling_[type] = ModeOf(thread.labels[type], meanings[type]) != Mode::kWork ||
                          meanings[type].kind == WorkKind::kGc;
  }

  Pieces Read() && {
    const Track& track = *thread_.track;
    Picos brief_until = -kMaxPicos;
    for (size_t i = 0; i < track.size(); ++i) {
      const Interval span = thread_.SpanOf(i);
      // Inside a span that is only sampled, nothing matters but a wait or a collection.
      if (span.end <= brief_until && !is_telling_[track.type[i]]) continue;
      if (span.length() < grain_.sample && IsNamed(track.type[i]))
        brief_until = std::max(brief_until, span.end);
      CloseUntil(span.begin);
      Advance(span.begin, track.type[i]);
      // Rounding may make a span end just after the next has begun.
      while (stack_.back().end < span.begin + span.length() / 2) stack_.pop_back();
      if (span.length() > 0) stack_.push_back(Enter(track.type[i], span));
    }
    CloseUntil(extent_.end);
    Advance(extent_.end, kNoIndex);
    return std::move(writer_).Finish(now_);
  }

 private:
  struct Frame {
    Picos end = INT64_MAX;
    uint32_t type = kNoIndex;
    uint32_t use = UseTable::kRoot;
    WorkKind kind = WorkKind::kUntraced;  // The use's.
    Mode mode = Mode::kWork;
    bool is_in_library = false;
    bool hides_callees = false;
    bool never_waits = false;
  };

  // A brief Python function has no use of its own, so the launches inside it must be seen.
  bool IsNamed(uint32_t type) const {
    return !thread_.labels[type].is_python_frame && !meanings_[type].is_plumbing;
  }

  void CloseUntil(Picos time) {
    for (; stack_.back().end <= time; stack_.pop_back()) Advance(stack_.back().end, kNoIndex);
  }

  // `next` is the type of the event that begins at that time, if one does.
  void Advance(Picos time, uint32_t next) {
    time = std::min(time, extent_.end);
    if (time <= now_) return;
    const Frame& top = stack_.back();
    const Interval span{std::exchange(now_, time), time};
    const bool is_silence =
        span.length() >= grain_.silence && top.mode == Mode::kWork && !top.never_waits;
    writer_.Add(span, top.use, top.kind, top.mode, is_silence ? SiteOf(top.type, next) : 0);
  }

  // A step's marker may have its number in its name, and so a type of its own.
  [[gnu::noinline]] uint32_t SiteOf(uint32_t type, uint32_t next) {
    constexpr uint32_t kAnyMarker = kNoIndex - 1;
    const auto key = [&](uint32_t each) {
      return each != kNoIndex && thread_.labels[each].activity == Activity::kStep ? kAnyMarker
                                                                                  : each;
    };
    return sites_.try_emplace({key(type), key(next)}, sites_.size() + 1).first->second;
  }

  Frame Enter(uint32_t type, Interval span) {
    const Label& label = thread_.labels[type];
    const SpanMeaning& meaning = meanings_[type];
    Frame frame = stack_.back();
    frame.end = std::min(frame.end, span.end);
    frame.type = type;
    if (frame.mode != Mode::kWork) return frame;
    frame.never_waits = frame.never_waits || meaning.never_waits;
    if (label.activity == Activity::kStep) {
      frame.is_in_library = frame.hides_callees = false;
    } else if (label.is_op && !label.is_framework_op) {
      frame.mode = Mode::kOnDevice;
    } else if (!meaning.is_plumbing) {
      frame.mode = ModeOf(label, meaning);
      Name(frame, label, meaning, span);
    }
    return frame;
  }

  static Mode ModeOf(const Label& label, const SpanMeaning& meaning) {
    if (label.call == ThreadCall::kSync) return Mode::kRead;
    if (label.call == ThreadCall::kTake || meaning.waits_for_loader) return Mode::kOnQueue;
    return label.call == ThreadCall::kGive && label.is_python_frame ? Mode::kQueueFull
                                                                    : Mode::kWork;
  }

  // Of a library's spans only the outermost is named, since that is the one which the user calls.
  void Name(Frame& frame, const Label& label, const SpanMeaning& meaning, Interval span) {
    // A runtime's spans inside its own call may have names like a user's.
    if (frame.hides_callees && meaning.author == Author::kUserAnnotation) return;
    const bool is_hidden = frame.hides_callees && label.is_python_frame;
    if (label.is_python_frame && (is_hidden || span.length() < grain_.sample)) {
      frame.hides_callees = frame.hides_callees || meaning.hides_callees;
      if (meaning.kind != WorkKind::kGc) return;
    }
    const WorkKind outer = frame.kind;
    // A call that compiles also traces, which has no span of its own.
    const bool compiles = label.call == ThreadCall::kLaunch && HoldsCompilation(span);
    const WorkKind kind = KindInside(
        outer, compiles ? WorkKind::kCompile : KindOfSpan(label, meaning), meaning.author);
    if (outer == WorkKind::kCompile && kind == outer) return;
    const bool is_library = meaning.author == Author::kLibrary;
    frame.hides_callees = is_library && (frame.hides_callees || meaning.hides_callees);
    if (std::exchange(frame.is_in_library, is_library) && is_library && kind == outer) return;
    const auto [known, is_new] = named_.try_emplace({frame.use, frame.type, compiles});
    if (is_new) known->second = uses_.Intern(frame.use, kind, meaning.author, meaning.name);
    frame.use = known->second;
    frame.kind = kind;
  }

  bool HoldsCompilation(Interval span) const {
    const auto next = std::ranges::lower_bound(compilations_, span.begin);
    return next != compilations_.end() && *next < span.end;
  }

  const LabelledTrack& thread_;
  const Interval extent_;
  const Grain grain_;
  const std::span<const SpanMeaning> meanings_;
  UseTable& uses_;
  PieceWriter writer_;
  Picos now_;
  std::vector<char> is_telling_;  // By type.
  std::vector<Frame> stack_{Frame()};
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> sites_;
  // By the outer use, the type, and whether it compiles.
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, bool>, uint32_t> named_;
  std::vector<Picos> compilations_;  // Their starts.
};

}  // namespace

std::span<const Piece> PiecesIn(const Pieces& pieces, Interval span) {
  const auto first = std::ranges::upper_bound(pieces, span.begin, {},
                                              [](const Piece& piece) { return piece.span.end; });
  auto last = first;
  while (last != pieces.end() && last->span.begin < span.end) ++last;
  return {first, last};
}

std::span<const SpanMeaning> Meanings::On(const LabelledTrack& thread) {
  std::vector<SpanMeaning>& known = known_[thread.plane_index];
  known.resize(thread.labels.size());
  for (const uint32_t type : thread.track->types_used) {
    if (known[type].name.data() == nullptr)
      known[type] = model_.importer->DescribeSpan(model_, thread.plane_index, type);
  }
  return known;
}

Pieces ReadThread(const LabelledTrack& thread, Interval extent, Grain grain, Meanings& meanings,
                  UseTable& uses) {
  return ThreadReader(thread, extent, grain, meanings.On(thread), uses).Read();
}

std::vector<Interval> FindCollections(const LabelledTrack& thread, Meanings& meanings) {
  std::vector<Interval> collections;
  if (!thread.HasLabel([](const Label& label) { return label.is_python_frame; }))
    return collections;
  const std::span<const SpanMeaning> known = meanings.On(thread);
  std::optional<Picos> began;
  ForEachOfType(
      thread, [&](uint32_t type) { return known[type].brackets_gc; },
      [&](size_t event) {
        const Interval call = thread.SpanOf(event);
        if (began) collections.push_back({*began, call.end});
        began = began ? std::nullopt : std::optional(call.begin);
      });
  return collections;
}

}  // namespace fleetprof
