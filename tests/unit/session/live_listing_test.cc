#include "session/discovery/live_listing.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>

#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

Location Root() { return Location::Parse("gs://b").value(); }

FileInfo Profile(const std::string& run, const std::string& session, std::string version = "1") {
  return {.location = Root().Child(run + "/plugins/profile/" + session + "/h.xplane.pb"),
          .version = std::move(version)};
}

std::vector<std::string> Names(const Listing& listing) {
  std::vector<std::string> names;
  for (const ListedSession& session : listing.sessions) names.push_back(session.name);
  return names;
}

// A bucket whose root can be made to list without end, in empty pages after the first.
struct Bucket {
  absl::Status Search(const Location& folder, const Store::PageVisitor& on_page) {
    ListPage page;
    {
      const std::lock_guard lock(mutex);
      FP_RETURN_IF_ERROR(status);
      if (folder == denied) return absl::PermissionDeniedError("denied");
      for (const FileInfo& file : files) {
        if (file.location.IsWithin(folder)) page.files.push_back(file);
      }
    }
    ++requests;
    for (bool wanted = on_page(std::move(page)); wanted && endless && folder == Root();
         ++requests) {
      std::this_thread::sleep_for(1ms);
      wanted = on_page({});
    }
    return absl::OkStatus();
  }

  void Set(std::vector<FileInfo> now, absl::Status failure = {}) {
    const std::lock_guard lock(mutex);
    files = std::move(now);
    status = std::move(failure);
  }

  LiveListing Watch(LiveListing::Timing timing) {
    return {Root(), std::bind_front(&Bucket::Search, this), timing};
  }

  std::mutex mutex;
  std::vector<FileInfo> files;
  absl::Status status;
  std::optional<Location> denied;
  std::atomic<bool> endless = false;
  std::atomic<int> requests = 0;
};

template <typename Condition>
bool Eventually(const Condition& holds) {
  for (int i = 0; i < 3000 && !holds(); ++i) std::this_thread::sleep_for(10ms);
  return holds();
}

TEST(LiveListing, CallersShareOneSearchUntilARefresh) {
  Bucket bucket;
  bucket.Set({Profile("a", "s")});
  LiveListing listing = bucket.Watch({.sharing = 10min, .patience = 1min});
  EXPECT_EQ(bucket.requests, 0);
  std::vector<std::future<Snapshot>> calls(8);
  for (auto& call : calls) call = std::async(std::launch::async, [&] { return listing.Get(); });
  for (auto& call : calls) EXPECT_THAT(Names(*call.get().listing), ElementsAre("a/s"));
  EXPECT_EQ(bucket.requests, 1);

  bucket.Set({Profile("b", "s")});
  EXPECT_THAT(Names(*listing.Get().listing), ElementsAre("a/s"));
  listing.Refresh();
  EXPECT_THAT(Names(*listing.Get().listing), ElementsAre("b/s"));
}

TEST(LiveListing, KeepsWhatItHasWhileTheBucketIsAway) {
  Bucket bucket;
  bucket.Set({Profile("a", "s")});
  LiveListing listing = bucket.Watch({.sharing = 0s, .patience = 1min});
  const Snapshot before = listing.Get();
  bucket.Set({}, absl::UnavailableError("unreachable"));
  const Snapshot away = listing.Get();
  EXPECT_THAT(Names(*away.listing), ElementsAre("a/s"));
  EXPECT_THAT(away.error, test::FailsWith(absl::StatusCode::kUnavailable, "unreachable"));
  EXPECT_GT(*away.age, *before.age);

  bucket.Set({});
  EXPECT_TRUE(Eventually([&] { return listing.Get().listing->sessions.empty(); }));
  EXPECT_OK(listing.Get().error);
}

TEST(LiveListing, DuringASlowSearchOpenAndRecentRunsStayCurrent) {
  Bucket bucket;
  std::vector<FileInfo> files;
  for (const char* run : {"a", "b", "c", "d", "e", "f", "g"}) files.push_back(Profile(run, "s"));
  bucket.Set(files);
  bucket.endless = true;
  LiveListing listing = bucket.Watch({.sharing = 0s, .patience = 20ms});
  const Snapshot first = listing.GetWith("a/s");
  EXPECT_TRUE(first.searching);
  EXPECT_EQ(first.age, std::nullopt);

  // The open run gains a session and the newest loses one; b is neither, and has to wait.
  files.back() = Profile("a", "t");
  files.push_back(Profile("b", "t"));
  bucket.Set(files);
  const auto is_current = UnorderedElementsAre("a/s", "a/t", "b/s", "c/s", "d/s", "e/s", "f/s");
  EXPECT_TRUE(
      Eventually([&] { return testing::Value(Names(*listing.Get().listing), is_current); }));
  EXPECT_TRUE(listing.Get().slow);
}

TEST(LiveListing, AWatchedRunThatCannotBeSearchedIsAProblemOfItsOwn) {
  Bucket bucket;
  bucket.Set({Profile("a", "s"), Profile("b", "s"), Profile("c", "s")});
  bucket.denied = Root().Child("b/plugins/profile");
  bucket.endless = true;
  LiveListing listing = bucket.Watch({.sharing = 0s, .patience = 20ms});
  ASSERT_TRUE(Eventually([&] { return !listing.Get().listing->problems.empty(); }));
  const Snapshot snapshot = listing.Get();
  EXPECT_OK(snapshot.error);
  EXPECT_THAT(snapshot.listing->problems, ElementsAre(Problem{bucket.denied->text(), "denied"}));
  EXPECT_THAT(Names(*snapshot.listing), UnorderedElementsAre("a/s", "b/s", "c/s"));
}

TEST(LiveListing, ASearchPausesWhenNoOneIsWatching) {
  Bucket bucket;
  bucket.Set({Profile("a", "s")});
  bucket.endless = true;
  LiveListing listing = bucket.Watch({.sharing = 10min, .patience = 5ms, .attention = 50ms});
  listing.Get();
  int paused_at = 0;
  ASSERT_TRUE(Eventually([&] {
    paused_at = bucket.requests;
    std::this_thread::sleep_for(200ms);
    return bucket.requests == paused_at;
  }));
  EXPECT_TRUE(
      Eventually([&] { return listing.Get().searching && bucket.requests > paused_at + 20; }));
}

TEST(KnownFiles, ALatePageOfAnOldSearchDoesNotUndoANewerOne) {
  const KnownFiles::Time earlier = std::chrono::steady_clock::now();
  KnownFiles known;
  known.SetFolder(Root().Child("a"), {Profile("a", "kept", "new")}, earlier + 1s);
  known.AddPage({.files = {Profile("a", "kept", "old"), Profile("a", "deleted")}}, earlier);
  known.CompleteSearch(earlier);
  EXPECT_THAT(known.All().files, ElementsAre(Profile("a", "kept", "new")));
}

}  // namespace
}  // namespace fleetprof
