#include <filesystem>

#include "support/found_sessions.h"
#include "support/temp_dir.h"
#include "support/timed_profile.h"

namespace fleetprof {
namespace {

using test::ProfileOfWindow;
using test::ProfileWithNoTime;
using testing::ElementsAre;

constexpr int64_t kHourMs = 3'600'000;

class DatingTest : public testing::Test {
 protected:
  // Each file looks an hour older than the one before, as if they were copied in reverse.
  void Put(const std::string& folder, std::string_view bytes) {
    const Location file = dir.Write(folder + "/h.xplane.pb", bytes);
    std::filesystem::last_write_time(file.text(),
                                     std::chrono::file_clock::now() - std::chrono::hours(++age_));
  }

  std::vector<std::string> NewestFirst() {
    std::vector<std::string> names;
    const Listing listing = FindSessions(dir.location()).value();
    for (const ListedSession& session : listing.sessions) names.push_back(session.name);
    return names;
  }

  test::TempDir dir;

 private:
  int age_ = 0;
};

TEST_F(DatingTest, TheRecordedTimeOutranksTheNameAndTheFilesOwnTime) {
  Put("2030_01_01_00_00_00", ProfileOfWindow(0, 1000));
  Put("morning", ProfileOfWindow(kHourMs, kHourMs + 1000));
  Put("evening", ProfileOfWindow(9 * kHourMs, 9 * kHourMs + 1000));
  EXPECT_THAT(NewestFirst(), ElementsAre("evening", "morning", "2030_01_01_00_00_00"));
  EXPECT_EQ(FindSessions(dir.location()).value().sessions.back().captured_unix_ns,
            test::kSomeUnixNs);
}

TEST_F(DatingTest, WithNoRecordedTimeTheTimeInTheNameCounts) {
  Put("z/session_2024_03_01_08_00_00", ProfileWithNoTime());
  Put("y/20240301-090000", ProfileWithNoTime());
  Put("a/2024-03-01T10:00:00", ProfileWithNoTime());
  EXPECT_THAT(NewestFirst(), ElementsAre("a/2024-03-01T10:00:00", "y/20240301-090000",
                                         "z/session_2024_03_01_08_00_00"));
}

TEST_F(DatingTest, WithNoTimeAtAllTheNameCounts) {
  for (const char* name : {"step_9", "step_10", "step_100"}) Put(name, ProfileWithNoTime());
  EXPECT_THAT(NewestFirst(), ElementsAre("step_100", "step_10", "step_9"));
}

// The names are in a zone that is far from any real one, so only their neighbours can place them.
TEST_F(DatingTest, AFolderThatCannotBeReadIsPlacedByItsNeighboursNames) {
  Put("2020_01_01_08_00_00", "cut");
  Put("2020_01_01_09_00_00", ProfileOfWindow(0, 1000));
  Put("2020_01_01_09_30_00", "cut");
  Put("2020_01_01_10_00_00", ProfileOfWindow(kHourMs, kHourMs + 1000));
  Put("2020_01_01_10_00_05", "");
  EXPECT_THAT(NewestFirst(),
              ElementsAre("2020_01_01_10_00_05", "2020_01_01_10_00_00", "2020_01_01_09_30_00",
                          "2020_01_01_09_00_00", "2020_01_01_08_00_00"));
}

TEST_F(DatingTest, OneThatCannotBeReadKeepsItsPlaceInANumberedSeries) {
  Put("step_100", "cut");
  Put("step_200", ProfileOfWindow(0, 1000));
  Put("step_1000", "cut");
  EXPECT_THAT(NewestFirst(), ElementsAre("step_1000", "step_200", "step_100"));
}

TEST_F(DatingTest, OneThatNothingDatesMayBeAsNewAsItsFile) {
  constexpr int64_t kTenYearsMs = 10 * 365 * 24 * kHourMs;
  Put("good", ProfileOfWindow(-kTenYearsMs, 1000 - kTenYearsMs));
  Put("broken", "cut");
  EXPECT_THAT(NewestFirst(), ElementsAre("broken", "good"));
}

}  // namespace
}  // namespace fleetprof
