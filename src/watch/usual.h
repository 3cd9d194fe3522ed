// What is usual for one kind of step, from healthy windows. Times are milliseconds.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "watch/reading.h"

namespace fleetprof::watch {

// Any machine pauses now and then for less.
inline constexpr double kLeastStallMs = 1000;

struct Usual {
  struct Sample {
    double mean_ms = 0;
    double median_ms = 0;
    double longest_ms = 0;
    double unstepped_ms = 0;
    std::set<std::string> stragglers;
    std::string stall_kind;
  };

  // The first healthy windows. Later ones replace them only if the job has become faster, or a job
  // that slows a little every hour would never be slow.
  std::vector<Sample> samples;
  std::vector<Sample> later;
  // What healthy gaps lost: the time for those between windows that were close together, and the
  // share for the others.
  std::vector<double> short_gaps_ms;
  std::vector<double> long_gap_shares;
  // The session that is kept to compare with, and its step time.
  std::string baseline;
  double baseline_ms = 0;

  void Learn(const Reading& reading);
  void Learn(const Gap& gap);

  // All of these need a sample.
  double step_ms() const;
  // Whether the window's mean step, or its median step, is longer than noise explains.
  bool IsSlowOnAverage(const Reading& reading) const;
  bool IsSlowThroughout(const Reading& reading) const;
  // A pause that is longer than this is a stall.
  double LeastStallMs(const Reading& reading) const;
  // How long the job paused, or 0 if no more than usual: in a step, at the window's ends, in a gap.
  double StallInStep(const Reading& reading) const;
  double StallAtEnds(const Reading& reading) const;
  double StallIn(const Gap& gap, const Reading& after) const;
  std::set<std::string> NewStragglers(const Reading& reading) const;
  bool HasNewStallKind(const Reading& reading) const;
  // Whether this healthy window would serve better than the one that is kept.
  bool WantsAsBaseline(const Reading& reading) const;
};

}  // namespace fleetprof::watch
