// Compares the work of each thread and device with that of the others in its role.
#pragma once

#include <map>
#include <vector>
#include "analysis/replay/replay.h"
#include "analysis/replay/roles.h"

namespace fleetprof {

// Work is in picoseconds. Collections, compilation and checkpoints are left out of it, since they
// are findings of their own.
class Peers {
 public:
  // Lanes of one kind and role.
  struct Set {
    std::vector<uint32_t> lanes;
    std::vector<uint32_t> punctual;  // Those that do not work longer than most others.
    double step;
    // By row: the median work of the punctual lanes, and of all.
    std::vector<double> typical;
    std::vector<double> middle;
    std::map<uint32_t, double> typical_by_use;  // In a step.
  };

  enum class Scope { kRole, kDomain };

  // The graph must outlive it.
  Peers(const JobGraph& graph, Scope scope);

  const std::vector<Set>& sets() const { return sets_; }
  // Null for a lane that has no peer.
  const Set* SetOf(uint32_t lane) const {
    return set_of_[lane] == kNoIndex ? nullptr : &sets_[set_of_[lane]];
  }
  const Role& RoleOf(uint32_t lane) const;
  bool IsSlow(uint32_t lane) const { return is_slow_[lane]; }
  // By row, how much longer than the typical lane of its set it works. NaN where it is not
  // recorded.
  std::vector<double> ExcessOf(uint32_t lane) const;

  // Takes out what a slow lane works longer than its peers, from the uses in which it does.
  void MakeTypical(uint32_t lane, Savings& savings) const;
  // Likewise, for what any lane works longer than the median of its set in any step.
  void MakeEven(Savings& savings) const;

  // The most that this takes out of any one lane of each set, as a share of a step.
  double Unevenness() const;

 private:
  bool Counts(const JobGraph::Lane& lane, uint32_t use) const;
  void MeasureWork(uint32_t lane);
  void Compare(Set& set);
  void Trim(uint32_t lane, std::span<const double> limits, Savings& savings) const;

  const JobGraph& graph_;
  std::vector<std::vector<Role>> roles_;
  std::vector<std::vector<double>> work_;  // By lane and row; NaN where it is not recorded.
  std::vector<Set> sets_;
  std::vector<uint32_t> set_of_;
  std::vector<bool> is_slow_;
};

}  // namespace fleetprof
