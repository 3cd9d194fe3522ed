#include "session/discovery/live_listing.h"

#include <algorithm>

#include "base/parallel.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;

constexpr size_t kRecentRuns = 4;
constexpr auto kOpenFor = 1h;
constexpr size_t kMostOpenRuns = 16;
// A slow search is followed by a rest of this many times what it took too long.
constexpr int kRestFactor = 4;

auto Now() { return std::chrono::steady_clock::now(); }

// Where the session's successors will appear. A run's other folders may hold its checkpoints.
Location RunOf(const ListedSession& session) {
  const Location parent = session.location.Parent();
  return parent.Name() == "profile" ? parent : session.location;
}

}  // namespace

LiveListing::LiveListing(Location root, Searcher search, Timing timing, Merging merging)
    : root_(std::move(root)), search_(std::move(search)), timing_(timing), merging_(merging) {
  root_job_.thread = std::thread([this] { Serve(root_job_, &LiveListing::SearchRoot); });
  runs_job_.thread = std::thread([this] { Serve(runs_job_, &LiveListing::SearchRuns); });
}

LiveListing::~LiveListing() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  root_job_.thread.join();
  runs_job_.thread.join();
}

Snapshot LiveListing::Get() {
  std::unique_lock lock(mutex_);
  return Await(lock, [this] { return !Arranged()->sessions.empty(); });
}

Snapshot LiveListing::GetWith(std::string_view session_name) {
  std::unique_lock lock(mutex_);
  Snapshot snapshot = Await(lock, [&] { return Arranged()->Find(session_name).ok(); });
  if (const auto session = snapshot.listing->Find(session_name); session.ok()) {
    opened_runs_[RunOf(**session)] = Now();
  }
  return snapshot;
}

void LiveListing::Refresh() {
  const std::lock_guard lock(mutex_);
  refreshed_ = Now();
}

void LiveListing::RefreshIfQuick() {
  const std::lock_guard lock(mutex_);
  if (complete_as_of_ && search_took_ < 100ms) refreshed_ = Now();
}

Snapshot LiveListing::Await(std::unique_lock<std::mutex>& lock,
                            const std::function<bool()>& has_enough) {
  const Time now = last_call_ = Now();
  const Time oldest_allowed = std::max(now - timing_.sharing, refreshed_);
  const bool slow = IsSlow(now);
  const bool rested = root_job_.ended < now - kRestFactor * (search_took_ - timing_.patience);
  if (!slow || root_job_.began < refreshed_ || (rested && !root_job_.running())) {
    root_job_.wanted = oldest_allowed;
  }
  if (slow) runs_job_.wanted = oldest_allowed;
  changed_.notify_all();

  // A bucket that does not answer must not hold up every request in turn.
  const Job& job = slow ? runs_job_ : root_job_;
  const Time deadline =
      (job.running() && job.began < oldest_allowed ? job.began : now) + timing_.patience;
  if (error_.ok() || !job.running() || job.began < refreshed_) {
    changed_.wait_until(lock, deadline, [&] { return job.answered >= oldest_allowed; });
  }
  while (root_job_.answered == Time::min() && !has_enough()) {
    last_call_ = Now();
    changed_.wait_for(lock, timing_.attention / 4);
  }

  Snapshot snapshot{.listing = Arranged(),
                    .searching = root_job_.running(),
                    .slow = IsSlow(Now()),
                    .error = error_};
  if (complete_as_of_) snapshot.age = Now() - *complete_as_of_;
  return snapshot;
}

bool LiveListing::IsSlow(Time now) const {
  return search_took_ > timing_.patience ||
         (root_job_.running() && error_.ok() && now - root_job_.began > timing_.patience);
}

const std::shared_ptr<const Listing>& LiveListing::Arranged() {
  if (arranged_) return arranged_;
  ListPage found = files_.All();
  std::ranges::copy(failed_runs_, std::back_inserter(found.problems));
  facts_.ForgetWhatIsNotIn(found.files);
  Listing listing = MakeListing(Arrange(root_, std::move(found)), merging_, facts_);
  NoteGoneFolders(listing.sessions);
  for (const Location& folder : gone_folders_) listing.gone_folders.emplace(folder.Name());
  return arranged_ = std::make_shared<const Listing>(std::move(listing));
}

void LiveListing::NoteGoneFolders(std::span<const ListedSession> sessions) {
  std::set<Location> present;
  for (const ListedSession& session : sessions) {
    for (const HostFile& host : session.files) present.insert(host.file.location.Parent());
  }
  gone_folders_.merge(present_folders_);
  std::erase_if(gone_folders_, [&](const Location& folder) { return present.contains(folder); });
  present_folders_ = std::move(present);
}

// Part of a search, so that a call that waits for it never sees a late folder on its own.
void LiveListing::ReadFacts(const std::vector<Location>& under) {
  std::unique_lock lock(mutex_);
  ListPage found = files_.All();
  lock.unlock();
  std::erase_if(found.files, [&](const FileInfo& file) {
    return std::ranges::none_of(under,
                                [&](const auto& run) { return file.location.IsWithin(run); });
  });
  const size_t reads_before = facts_.reads();
  LearnFacts(Arrange(root_, std::move(found)), merging_, Dating::kAll, facts_, [this] {
    const std::lock_guard guard(mutex_);
    return !stopping_ && Now() - timing_.attention < last_call_;
  });
  lock.lock();
  if (facts_.reads() != reads_before) arranged_ = nullptr;
}

void LiveListing::Serve(Job& job, void (LiveListing::*search)(Time)) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || job.wanted > job.began; });
    if (stopping_) return;
    const Time began = job.began = Now();
    lock.unlock();
    (this->*search)(began);
    lock.lock();
    job.answered = began;
    job.ended = Now();
    changed_.notify_all();
  }
}

void LiveListing::SearchRoot(Time began) {
  Duration paused{};
  const absl::Status status = search_(root_, [&](ListPage page) {
    std::unique_lock lock(mutex_);
    if (!page.files.empty() || !page.problems.empty()) {
      files_.AddPage(std::move(page), began);
      arranged_ = nullptr;
      changed_.notify_all();
    }
    error_ = absl::OkStatus();
    const Time now = Now();
    changed_.wait(lock, [this] { return stopping_ || Now() - timing_.attention < last_call_; });
    paused += Now() - now;
    return !stopping_;
  });

  std::unique_lock lock(mutex_);
  error_ = status;
  if (!status.ok()) return;
  files_.CompleteSearch(began);
  failed_runs_.clear();
  arranged_ = nullptr;
  complete_as_of_ = began;
  search_took_ = Now() - began - paused;
  lock.unlock();
  // The root's siblings may have been found too.
  ReadFacts({root_.Parent()});
}

void LiveListing::SearchRuns(Time began) {
  const std::vector<Location> runs = RunsToWatch();
  if (runs.empty()) return;
  std::vector<absl::Status> outcomes(runs.size());
  ConcurrentFor(runs.size(), runs.size(), [&](size_t i) {
    std::vector<FileInfo> found;
    const absl::Status status = search_(runs[i], [&](ListPage page) {
      std::ranges::move(page.files, std::back_inserter(found));
      const std::lock_guard lock(mutex_);
      return !stopping_;
    });
    // A run that was deleted is an answer too.
    if (!absl::IsNotFound(status)) outcomes[i] = status;
    if (!outcomes[i].ok()) return;
    const std::lock_guard lock(mutex_);
    files_.SetFolder(runs[i], std::move(found), began);
    arranged_ = nullptr;
  });
  NoteFailures(runs, outcomes);
  ReadFacts(runs);
}

// If all failed, so has the place as a whole. Otherwise one run must not hide the others.
void LiveListing::NoteFailures(const std::vector<Location>& runs,
                               const std::vector<absl::Status>& outcomes) {
  const std::lock_guard lock(mutex_);
  const bool any_answered = std::ranges::any_of(outcomes, &absl::Status::ok);
  error_ = any_answered ? absl::OkStatus() : outcomes.front();
  failed_runs_.clear();
  for (size_t i = 0; any_answered && i < runs.size(); ++i) {
    if (!outcomes[i].ok()) failed_runs_.push_back({runs[i].text(), MessageOf(outcomes[i])});
  }
  arranged_ = nullptr;
}

std::vector<Location> LiveListing::RunsToWatch() {
  const std::lock_guard lock(mutex_);
  std::vector<Location> runs;
  // One that is the root, or above it, is what takes so long.
  const auto add = [&](const Location& run) {
    if (!root_.IsWithin(run) && std::ranges::count(runs, run) == 0) runs.push_back(run);
  };
  for (const ListedSession& session : Arranged()->sessions) {
    if (runs.size() < kRecentRuns)
      add(root_.IsWithin(RunOf(session)) ? session.location : RunOf(session));
  }
  std::erase_if(opened_runs_, [](const auto& run) { return run.second < Now() - kOpenFor; });
  while (opened_runs_.size() > kMostOpenRuns) {
    opened_runs_.erase(
        std::ranges::min_element(opened_runs_, {}, [](auto& run) { return run.second; }));
  }
  for (const auto& [run, opened] : opened_runs_) add(run);
  return runs;
}

}  // namespace fleetprof
