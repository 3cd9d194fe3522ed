#include "session/discovery/sampling.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/parallel.h"
#include "base/text.h"
#include "import/files/profile_names.h"
#include "session/discovery/host_names.h"

namespace fleetprof {
namespace {

constexpr size_t kSampleSize = 8;

// Hashes and UUIDs count as numbers.
std::string DatasetPatternOf(std::string_view name) {
  std::string pattern;
  for (const std::string_view word : Split(name, "-_.")) {
    const bool is_hash = word.size() >= 4 && std::ranges::all_of(word, absl::ascii_isxdigit);
    pattern += (is_hash ? "0" : SeriesPatternOf(word)) + ".";
  }
  return pattern;
}

struct Series {
  std::vector<size_t> files;
  std::atomic<bool> has_profile = false;
};

}  // namespace

size_t ReadsAtOnceUnder(const Location& root) {
  constexpr size_t kRequestsAtOnce = 64;
  return root.InBucket() ? kRequestsAtOnce : ThreadCount();
}

void VisitUnlessDataset(std::span<const Location> files, size_t threads,
                        const std::function<bool(size_t)>& is_profile) {
  std::map<std::pair<Location, std::string>, Series> all_series;
  for (size_t i = 0; i < files.size(); ++i) {
    const Location& file = files[i];
    const std::string_view name = file.Name();
    // A name that only a profiler gives is a series of its own.
    all_series[{file.Parent(), IsProfileName(name) ? std::string(name) : DatasetPatternOf(name)}]
        .files.push_back(i);
  }
  using Visits = std::vector<std::pair<size_t, Series*>>;
  Visits sample;
  Visits rest;
  for (auto& [pattern, series] : all_series) {
    const size_t stride = (series.files.size() + kSampleSize - 1) / kSampleSize;
    for (size_t i = 0; i < series.files.size(); ++i) {
      (i % stride == 0 ? sample : rest).emplace_back(series.files[i], &series);
    }
  }
  const auto visit = [&](const Visits& visits) {
    ConcurrentFor(visits.size(), threads, [&](size_t i) {
      if (is_profile(visits[i].first)) visits[i].second->has_profile = true;
    });
  };
  visit(sample);
  std::erase_if(rest, [](const auto& each) { return !each.second->has_profile; });
  visit(rest);
}

}  // namespace fleetprof
