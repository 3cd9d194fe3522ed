#include "analysis/host/graph/host_timeline.h"
#include <algorithm>
#include <map>
#include "analysis/host/graph/unrecorded_waits.h"

namespace fleetprof {
namespace {

// Where `overlay` has pieces, they take the place of the pieces that `yields`.
template <typename Yields>
void Overlay(Pieces& pieces, const Pieces& overlay, const Yields& yields) {
  if (overlay.empty()) return;
  Pieces result;
  result.reserve(pieces.size());
  for (Piece rest : pieces) {
    for (const Piece& over :
         yields(rest) ? PiecesIn(overlay, rest.span) : std::span<const Piece>()) {
      const Interval part = Overlap(over.span, rest.span);
      if (part.begin > rest.span.begin) result.emplace_back(rest).span.end = part.begin;
      result.push_back({part, over.use, over.mode});
      rest.span.begin = part.end;
    }
    if (rest.span.length() > 0) result.push_back(rest);
  }
  pieces = std::move(result);
}

// Where they overlap, the earlier keeps the time.
Pieces Disjoint(Pieces pieces) {
  std::ranges::stable_sort(pieces, {}, [](const Piece& piece) { return piece.span.begin; });
  Picos covered = INT64_MIN;
  for (Piece& piece : pieces) {
    piece.span.begin = std::max(piece.span.begin, covered);
    covered = std::max(covered, piece.span.end);
  }
  std::erase_if(pieces, [](const Piece& piece) { return piece.span.length() <= 0; });
  return pieces;
}

// For a file that shows neither markers nor launches.
bool MayDrive(const LabelledTrack& thread) {
  return thread.track->role == TrackRole::kThread && !thread.track->is_runtimes;
}

bool IsSilence(const Piece& piece) { return piece.site != 0; }

class TimelineReader {
 public:
  TimelineReader(const HostModel& model, Grain grain, UseTable& uses)
      : model_(model),
        grain_(grain),
        uses_(uses),
        meanings_(model),
        tracks_(LabelledTracks(model)) {}

  HostTimeline Read(const ProgramRuns& runs, const Steps& steps) && {
    const LabelledTrack* main = FindMainThread(tracks_);
    std::vector<const LabelledTrack*> others;
    for (const LabelledTrack& thread : tracks_) {
      if (thread.plane->kind == Plane::Kind::kHost && &thread != main) others.push_back(&thread);
    }
    ReadBackground(others);
    if (main == nullptr) return std::move(found_);
    found_.pieces = PiecesOf(*main);
    AddCollections();
    for (const LabelledTrack* thread : others) AddHelper(*thread);
    AddBackground();
    MarkWaitsForDevices(model_, runs, steps, uses_, grain_, found_.pieces);
    FollowQueues(uses_, grain_, found_);
    return std::move(found_);
  }

 private:
  Pieces PiecesOf(const LabelledTrack& thread) {
    return ReadThread(thread, model_.job_extent, grain_, meanings_, uses_);
  }

  void ReadBackground(std::span<const LabelledTrack* const> threads) {
    static const std::map<Activity, WorkKind> kKinds = {{Activity::kInput, WorkKind::kInput},
                                                        {Activity::kCompile, WorkKind::kCompile},
                                                        {Activity::kTransfer, WorkKind::kTransfer},
                                                        {Activity::kCopy, WorkKind::kCopy}};
    const auto holds_devices_up = [](const Label& label) {
      return label.unit == Label::kAllUnits && !label.is_op && kKinds.contains(label.activity);
    };
    for (const LabelledTrack* thread : threads) {
      ForEachWith(*thread, holds_devices_up, [&](size_t event) {
        if (thread->SpanOf(event).length() < grain_.sample) return;
        const uint32_t use =
            uses_.Intern(UseTable::kRoot, kKinds.at(thread->LabelOf(event).activity),
                         Author::kLibrary, thread->TypeOf(event).name);
        found_.background.push_back({thread->SpanOf(event), use});
      });
    }
    found_.background = Disjoint(std::move(found_.background));
  }

  // The collector holds the interpreter's lock, so on whichever thread it runs, all of them stop.
  void AddCollections() {
    Pieces collections;
    for (const LabelledTrack& thread : tracks_) {
      if (thread.plane->kind != Plane::Kind::kHost) continue;
      for (const Interval span : FindCollections(thread, meanings_)) {
        const std::span<const Piece> under = PiecesIn(found_.pieces, span);
        if (under.empty()) continue;
        const uint32_t caller = uses_.UsersAround(under.front().use);
        collections.push_back(
            {span, uses_.Intern(caller, WorkKind::kGc, Author::kLibrary, "_xla_gc_callback")});
      }
    }
    Overlay(found_.pieces, Disjoint(std::move(collections)),
            [](const Piece& piece) { return piece.mode == Piece::Mode::kWork; });
  }

  // A thread that launches kernels, as autograd's does, works while the main one waits for it.
  void AddHelper(const LabelledTrack& thread) {
    const bool runs_ops = thread.HasLabel([](const Label& label) { return label.is_op; });
    const bool may_launch = !thread.track->correlation_id.empty();
    if ((runs_ops && !thread.drives_steps()) || (thread.track->is_runtimes && !may_launch)) return;
    const std::span<const SpanMeaning> known = meanings_.On(thread);
    if (thread.track->HasEvent([&](uint32_t type) { return known[type].launches_kernels; })) {
      Pieces own = PiecesOf(thread);
      std::erase_if(own, [](const Piece& piece) { return piece.use == UseTable::kRoot; });
      Overlay(found_.pieces, own, IsSilence);
    } else if (!thread.track->is_runtimes && thread.track->HasEvent([&](uint32_t type) {
                 return known[type].author != Author::kLibrary;
               })) {
      AddProducer(PiecesOf(thread));
    }
  }

  void AddProducer(const Pieces& all) {
    Pieces own;
    for (const Piece& piece : all) {
      const TimeUse span = uses_[uses_.UsersAround(piece.use)];
      if (piece.mode != Piece::Mode::kWork || span.name.empty()) continue;
      // It is the best name for a wait that it ends, whatever spans lie around that wait.
      const uint32_t use =
          uses_.Intern(UseTable::kRoot, WorkKind::kInput, Author::kUserAnnotation, span.name);
      if (!own.empty() && own.back().use == use && own.back().span.end == piece.span.begin) {
        own.back().span.end = piece.span.end;
      } else {
        own.push_back({piece.span, use});
      }
    }
    // One that rests nearly always sets no pace, nor does one that never leaves its function.
    Picos work = 0;
    for (const Piece& piece : own) work += piece.span.length();
    const Picos extent = model_.job_extent.length();
    if (work > extent / 20 && (own.size() > 1 || work < extent / 2))
      found_.producers.push_back(std::move(own));
  }

  // A call into the framework is silent while another thread compiles or fetches for it.
  void AddBackground() {
    Overlay(found_.pieces, found_.background, [&](const Piece& piece) {
      return IsSilence(piece) && uses_[piece.use].kind == WorkKind::kLaunch;
    });
  }

  const HostModel& model_;
  const Grain grain_;
  UseTable& uses_;
  Meanings meanings_;
  const std::vector<LabelledTrack> tracks_;
  HostTimeline found_;
};

}  // namespace

const LabelledTrack* FindMainThread(std::span<const LabelledTrack> tracks) {
  const auto main = std::ranges::max_element(tracks, {}, [](const LabelledTrack& thread) {
    return std::tuple(thread.drives_steps(), MayDrive(thread), thread.track->step_markers.size(),
                      thread.track->size());
  });
  return main != tracks.end() && (main->drives_steps() || MayDrive(*main)) ? &*main : nullptr;
}

HostTimeline ReadHostTimeline(const HostModel& model, const ProgramRuns& runs, const Steps& steps,
                              Grain grain, UseTable& uses) {
  return TimelineReader(model, grain, uses).Read(runs, steps);
}

}  // namespace fleetprof
