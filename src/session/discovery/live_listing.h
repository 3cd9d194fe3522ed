// The sessions under a root, kept current for as long as someone keeps asking.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "session/discovery/discovery.h"
#include "session/discovery/known_files.h"

namespace fleetprof {

struct Snapshot {
  std::shared_ptr<const Listing> listing;
  // Since the last complete search began. Absent until there has been one.
  std::optional<std::chrono::duration<double>> age;
  bool searching = false;
  // A search takes so long that it is repeated only now and then. Open and recent runs are
  // searched on their own in between.
  bool slow = false;
  // Of the last search. The listing is then what was known before.
  absl::Status error;
};

// Searches run in the background, start only because of a call, and pause when the calls stop.
// Thread-safe.
class LiveListing {
 public:
  using Duration = std::chrono::steady_clock::duration;
  using Searcher = std::function<absl::Status(const Location&, const Store::PageVisitor&)>;

  struct Timing {
    // Calls share a search that began this recently.
    Duration sharing = std::chrono::seconds(3);
    // A call waits this long for a search; one that takes longer is slow.
    Duration patience = std::chrono::seconds(2);
    // With no call for this long, no one is watching.
    Duration attention = std::chrono::seconds(10);
  };

  LiveListing(Location root, Searcher search, Timing timing, Merging merging = Merging::kOn);
  ~LiveListing();

  // Waits a little for a search if one is due. Until the first has found a session or ended it
  // waits on, since an empty listing would claim that nothing is there.
  Snapshot Get();

  // As Get, but a session that is not listed is waited for until the first search ends. Its run
  // then counts as open.
  Snapshot GetWith(std::string_view session_name);

  // Makes the next call search anew.
  void Refresh();
  // The same, if the last search took under a tenth of a second.
  void RefreshIfQuick();

 private:
  using Time = KnownFiles::Time;

  // One of the two threads: for the whole root, and for open and recent runs.
  struct Job {
    std::thread thread;
    Time wanted = Time::min();    // A search that begins after this is asked for.
    Time began = Time::min();     // Of the latest search.
    Time answered = Time::min();  // When the latest finished search began.
    Time ended = Time::min();

    bool running() const { return began > answered; }
  };

  Snapshot Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& has_enough);
  bool IsSlow(Time now) const;
  const std::shared_ptr<const Listing>& Arranged();
  void NoteGoneFolders(std::span<const ListedSession> sessions);
  void ReadFacts(const std::vector<Location>& under);
  void Serve(Job& job, void (LiveListing::*search)(Time));
  void SearchRoot(Time began);
  void SearchRuns(Time began);
  void NoteFailures(const std::vector<Location>& runs, const std::vector<absl::Status>& outcomes);
  std::vector<Location> RunsToWatch();

  const Location root_;
  const Searcher search_;
  const Timing timing_;
  const Merging merging_;
  FileFacts facts_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  Time last_call_ = Time::min();
  Time refreshed_ = Time::min();
  KnownFiles files_;
  std::shared_ptr<const Listing> arranged_;  // Null when the files or facts have changed.
  std::set<Location> present_folders_;
  std::set<Location> gone_folders_;  // Sessions that were listed once, and are not now.
  std::optional<Time> complete_as_of_;
  Duration search_took_{};
  absl::Status error_;
  std::vector<Problem> failed_runs_;  // While others could be searched.
  std::map<Location, Time> opened_runs_;
  Job root_job_;
  Job runs_job_;
};

}  // namespace fleetprof
