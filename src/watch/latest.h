#pragma once

#include <vector>

namespace fleetprof::watch {

// Adds a value, and drops the oldest beyond `most`.
inline void KeepLatest(std::vector<double>& values, double value, size_t most) {
  values.push_back(value);
  if (values.size() > most) values.erase(values.begin());
}

}  // namespace fleetprof::watch
