// When a host was inside each collective.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/intervals.h"
#include "analysis/labels.h"

namespace fleetprof {

// By a name that every host gives the same collective. Instances are in order of their ends. With
// several devices, an instance runs from the last one's arrival to the last one's end.
using Collectives = std::map<std::string, std::vector<Interval>>;

Collectives FindCollectives(const Trace& trace, const Labels& labels);

// The index of the instance that ends nearest to `time`. `instances` is not empty.
size_t NearestEnd(const std::vector<Interval>& instances, double time);

}  // namespace fleetprof
