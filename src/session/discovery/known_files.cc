#include "session/discovery/known_files.h"

namespace fleetprof {

void KnownFiles::AddPage(ListPage page, Time search_began) {
  for (FileInfo& file : page.files) {
    if (HasNewerSearch(file.location, search_began)) continue;
    Sighting& sighting = files_[file.location];
    if (sighting.search_began <= search_began) sighting = {std::move(file), search_began};
  }
  for (const Problem& problem : page.problems) problems_[problem.file] = {problem, search_began};
}

void KnownFiles::CompleteSearch(Time search_began) {
  root_searched_ = search_began;
  std::erase_if(files_,
                [&](const auto& entry) { return entry.second.search_began < search_began; });
  std::erase_if(folders_searched_, [&](const auto& entry) { return entry.second < search_began; });
  std::erase_if(problems_, [&](const auto& entry) { return entry.second.second < search_began; });
}

void KnownFiles::SetFolder(const Location& folder, std::vector<FileInfo> files, Time search_began) {
  if (search_began < root_searched_) return;
  AddPage({.files = std::move(files)}, search_began);
  folders_searched_[folder] = search_began;
  std::erase_if(files_, [&](const auto& entry) {
    return entry.second.search_began < search_began && entry.first.IsWithin(folder);
  });
}

ListPage KnownFiles::All() const {
  ListPage all;
  for (const auto& [location, sighting] : files_) all.files.push_back(sighting.file);
  for (const auto& [place, problem] : problems_) all.problems.push_back(problem.first);
  return all;
}

bool KnownFiles::HasNewerSearch(const Location& file, Time than) const {
  for (const auto& [folder, began] : folders_searched_) {
    if (began > than && file.IsWithin(folder)) return true;
  }
  return false;
}

}  // namespace fleetprof
