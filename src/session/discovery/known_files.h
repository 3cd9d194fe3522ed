#pragma once

#include <chrono>
#include <map>

#include "store/store.h"

namespace fleetprof {

// What is known to lie under a root, from searches of all of it and of single folders. Searches
// overlap in time, and for each place the one that began last is believed.
class KnownFiles {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // A page of a search of the root. Its files show at once; none is forgotten before the end.
  void AddPage(ListPage page, Time search_began);
  // That search has ended, so what it did not find is gone.
  void CompleteSearch(Time search_began);

  // All that a search of one folder found.
  void SetFolder(const Location& folder, std::vector<FileInfo> files, Time search_began);

  ListPage All() const;

 private:
  struct Sighting {
    FileInfo file;
    Time search_began;
  };

  bool HasNewerSearch(const Location& file, Time than) const;

  std::map<Location, Sighting> files_;
  std::map<Location, Time> folders_searched_;
  Time root_searched_ = Time::min();
  std::map<std::string, std::pair<Problem, Time>> problems_;
};

}  // namespace fleetprof
