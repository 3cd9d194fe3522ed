#include "timeline/excerpt.h"

#include <algorithm>

namespace fleetprof {
namespace {

// Pixels, which are enough to tell a busy track from a quiet one.
constexpr uint32_t kSurveyWidth = 256;

struct SurveyedTrack {
  ExcerptTrack excerpt;
  size_t filled_lanes = 0;  // The outer ones that one event, not the cause, mostly fills.
  size_t legible_lanes =
      0;  // Down to the last that has the cause, or an event with room for a name.
  uint32_t busy_pixels = 0;
  uint32_t cause_pixels = 0;
  int urgency = 0;

  const TimelineTrack& track() const { return *excerpt.track; }
  bool IsThread() const { return track().plane && track().plane->kind == Plane::Kind::kHost; }
};

SurveyedTrack SurveyTrack(const TimelineTrack& track, const ExcerptRequest& request) {
  SurveyedTrack survey{.excerpt = {&track}};
  std::vector<TimelineLane>& lanes = survey.excerpt.lanes;
  for (uint32_t number = 0; number < track.lane_count(); ++number) {
    const TimelineLane lane{&track, number};
    const std::vector<PixelRun> runs =
        DrawRow({&lane, 1}, request.range, kSurveyWidth, request.cause);
    if (runs.empty()) continue;
    const bool is_filled = std::ranges::any_of(runs, [](const PixelRun& run) {
      return run.type != nullptr && !run.matches && run.width >= kSurveyWidth * 2 / 3;
    });
    if (is_filled && survey.filled_lanes == lanes.size()) ++survey.filled_lanes;
    for (const PixelRun& run : runs) {
      if (lanes.empty()) survey.busy_pixels += run.width;
      if (run.matches) survey.cause_pixels += run.width;
      if (run.matches || run.type != nullptr) survey.legible_lanes = lanes.size() + 1;
    }
    lanes.push_back(lane);
  }
  return survey;
}

bool IsOnOneOf(const TimelineTrack& track, std::span<const std::string> devices) {
  return track.plane != nullptr && std::ranges::any_of(devices, [&](const std::string& device) {
           return track.plane->name.ends_with(device);
         });
}

// `surveys` are in the order of display, in which a host's first thread is the one with the steps.
void RankTracks(std::span<SurveyedTrack> surveys, std::span<const std::string> devices) {
  const auto thread = std::ranges::find_if(surveys, &SurveyedTrack::IsThread);
  if (thread != surveys.end()) thread->excerpt.is_central = true;
  const auto cause = std::ranges::max_element(surveys, {}, &SurveyedTrack::cause_pixels);
  if (cause != surveys.end() && cause->cause_pixels > 0) cause->excerpt.is_central = true;

  bool has_steps = false;
  for (SurveyedTrack& each : surveys) {
    const TimelineTrack& track = each.track();
    const bool is_steps = track.kind() == RowKind::kSteps && !std::exchange(has_steps, true);
    if (each.excerpt.is_central || is_steps) {
      each.urgency = 3;
    } else if (track.runs_ops()) {
      each.urgency = IsOnOneOf(track, devices) ? 2 : 1;
    }
  }
}

void DivideIntoRows(SurveyedTrack& survey, size_t most) {
  std::span<const TimelineLane> lanes = survey.excerpt.lanes;
  const size_t wanted = std::min(lanes.size(), survey.legible_lanes + 1);
  const size_t skipped = std::min(survey.filled_lanes, wanted - std::min(wanted, most));
  lanes = lanes.subspan(skipped);
  most = std::min(most, wanted - skipped);
  std::vector<std::vector<TimelineLane>>& rows = survey.excerpt.rows;
  for (const TimelineLane lane : lanes) {
    if (rows.size() < most) rows.emplace_back();
    rows.back().push_back(lane);
  }
}

}  // namespace

HostExcerpt ExcerptOf(const TimelineIndex& index, size_t host, const ExcerptRequest& request) {
  std::vector<SurveyedTrack> surveys;
  for (const auto& track : index.TracksOf(host)) {
    SurveyedTrack survey = SurveyTrack(*track, request);
    if (!survey.excerpt.lanes.empty()) surveys.push_back(std::move(survey));
  }
  RankTracks(surveys, request.devices);
  // Devices keep their order, so that one is shown with all its streams before the next is.
  std::ranges::stable_sort(surveys, std::greater(), [](const SurveyedTrack& each) {
    return std::pair(each.urgency, each.IsThread() ? each.busy_pixels : UINT32_MAX);
  });
  HostExcerpt excerpt{.left_out = surveys.size() - std::min(surveys.size(), request.most_tracks)};
  surveys.resize(surveys.size() - excerpt.left_out);
  std::ranges::sort(surveys, {}, [](const SurveyedTrack& each) { return each.track().id; });
  for (SurveyedTrack& each : surveys) {
    DivideIntoRows(each, request.most_rows);
    excerpt.tracks.push_back(std::move(each.excerpt));
  }
  return excerpt;
}

}  // namespace fleetprof
