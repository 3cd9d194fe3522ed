#include "watch/usual.h"

#include <algorithm>

#include "model/numbers.h"
#include "watch/latest.h"

namespace fleetprof::watch {
namespace {

using Sample = Usual::Sample;

constexpr size_t kMostSamples = 20;
// A gap this short is mostly the profiler's own stopping and starting.
constexpr double kShortGapMs = 10'000;
// The pace in a window foretells that of a whole gap no better than this.
constexpr double kLeastLostShare = 0.1;

std::vector<double> Column(const std::vector<Sample>& samples, double Sample::* figure) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), figure);
  return values;
}

// The usual value, plus four standard deviations or a share that shrinks as more is known.
double UpperLimit(const std::vector<double>& values) {
  constexpr double kSigmasPerDeviation = 1.4826;
  const double least_share = values.size() < 3 ? 0.3 : values.size() < 8 ? 0.15 : 0.08;
  const double usual = Median(values);
  const double noise = values.size() < 3 ? 0 : kSigmasPerDeviation * MedianDeviation(values);
  return usual + std::max(least_share * usual, 4 * noise);
}

// The greatest that has been seen twice, so that a warm-up in the first window does not count.
double HighMark(std::vector<double> values) {
  std::ranges::sort(values, std::greater());
  return values.empty() ? 0 : values[values.size() < 3 ? 0 : 1];
}

// Whether more than the first window of several had it.
bool IsCommon(const std::vector<Sample>& samples, const auto& has) {
  return std::ranges::count_if(samples, has) >= (samples.size() < 3 ? 1 : 2);
}

}  // namespace

void Usual::Learn(const Reading& reading) {
  (samples.size() < kMostSamples ? samples : later)
      .push_back({reading.step_ms, Median(reading.lengths), std::ranges::max(reading.lengths),
                  reading.unstepped_ms, reading.stragglers, reading.stall_kind});
  if (later.size() < kMostSamples) return;
  if (Median(Column(later, &Sample::mean_ms)) < 0.9 * step_ms()) samples = later;
  later.clear();
}

void Usual::Learn(const Gap& gap) {
  if (gap.ms < kShortGapMs) {
    KeepLatest(short_gaps_ms, gap.lost_ms, kMostSamples);
  } else {
    KeepLatest(long_gap_shares, gap.lost_ms / gap.ms, kMostSamples);
  }
}

double Usual::step_ms() const { return Median(Column(samples, &Sample::mean_ms)); }

bool Usual::IsSlowOnAverage(const Reading& reading) const {
  return reading.step_ms > UpperLimit(Column(samples, &Sample::mean_ms));
}

bool Usual::IsSlowThroughout(const Reading& reading) const {
  return IsSlowOnAverage(reading) &&
         Median(reading.lengths) > UpperLimit(Column(samples, &Sample::median_ms));
}

double Usual::LeastStallMs(const Reading& reading) const {
  const double step = reading.HasSteps() ? Median(reading.lengths) : 0;
  return std::max(kLeastStallMs, 2 * std::max(step, step_ms()));
}

double Usual::StallInStep(const Reading& reading) const {
  const double longest = std::ranges::max(reading.lengths);
  const double pause = longest - Median(reading.lengths);
  const bool is_new = longest > 2 * HighMark(Column(samples, &Sample::longest_ms));
  return is_new && pause > LeastStallMs(reading) ? pause : 0;
}

double Usual::StallAtEnds(const Reading& reading) const {
  // A step that an end of the window cuts is lost.
  const double pause = reading.unstepped_ms - 2 * std::max(Median(reading.lengths), step_ms());
  const double usual = std::max(HighMark(Column(samples, &Sample::unstepped_ms)),
                                HighMark(Column(samples, &Sample::longest_ms)));
  return pause > std::max(LeastStallMs(reading), 2 * usual) ? pause : 0;
}

double Usual::StallIn(const Gap& gap, const Reading& after) const {
  // The first gap shows what the profiler itself costs.
  if (short_gaps_ms.empty() && long_gap_shares.empty()) return 0;
  const double share = std::max((long_gap_shares.size() < 2 ? 2.5 : 1) * kLeastLostShare,
                                2 * HighMark(long_gap_shares));
  const double usual = std::max(
      {HighMark(short_gaps_ms), 0.0, HighMark(Column(samples, &Sample::longest_ms)) - step_ms()});
  return gap.lost_ms > std::max(LeastStallMs(after), share * gap.ms) + 2 * usual ? gap.lost_ms : 0;
}

std::set<std::string> Usual::NewStragglers(const Reading& reading) const {
  std::set<std::string> hosts = reading.stragglers;
  std::erase_if(hosts, [&](const std::string& host) {
    const auto has = [&](const Sample& sample) { return sample.stragglers.contains(host); };
    return 2 * std::ranges::count_if(samples, has) > std::ssize(samples);
  });
  return hosts;
}

bool Usual::HasNewStallKind(const Reading& reading) const {
  return !reading.stall_kind.empty() && !IsCommon(samples, [&](const Sample& sample) {
    return sample.stall_kind == reading.stall_kind;
  });
}

bool Usual::WantsAsBaseline(const Reading& reading) const {
  const auto distance = [&](double ms) { return std::abs(ms / step_ms() - 1); };
  return baseline.empty() ||
         (samples.size() >= 5 && distance(baseline_ms) > 0.15 && distance(reading.step_ms) < 0.03);
}

}  // namespace fleetprof::watch
