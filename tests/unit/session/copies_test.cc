#include "support/found_sessions.h"
#include "support/temp_dir.h"
#include "support/timed_profile.h"

namespace fleetprof {
namespace {

using test::ProfileOfWindow;
using testing::ElementsAre;

TEST(Copies, AreWarningsAndNoHosts) {
  for (const std::string name :
       {"w1 (1)", "w1 copy", "w1 - Copy", "Copy of w1", "w1_2", "w1.bak", "w1(2)", "backup"}) {
    const test::TempDir dir;
    dir.Write("s/w0.xplane.pb", ProfileOfWindow(0, 1000, "idle"));
    dir.Write("s/w1.xplane.pb", ProfileOfWindow(0, 1000));
    dir.Write("s/" + name + ".xplane.pb", ProfileOfWindow(0, 1000));
    EXPECT_THAT(test::SessionsUnder(dir.location()), ElementsAre("s: w0 w1")) << name;
    EXPECT_THAT(FindSessions(dir.location()).value().sessions.at(0).problems,
                ElementsAre(Problem{name + ".xplane.pb", "not read: it is a copy of w1.xplane.pb",
                                    Problem::Severity::kWarning}));
  }
}

TEST(Copies, AFileWithOtherBytesIsAHostWhateverItsName) {
  const test::TempDir dir;
  dir.Write("s/w1.xplane.pb", ProfileOfWindow(0, 1000, "work"));
  dir.Write("s/w1 (1).xplane.pb", ProfileOfWindow(0, 1000, "idle"));
  EXPECT_THAT(test::SessionsUnder(dir.location()), ElementsAre("s: w1 w1 (1)"));
}

TEST(Copies, HostsThatRecordNoTimeMayWriteEqualBytes) {
  const test::TempDir dir;
  for (const std::string host : {"chief", "evaluator", "w1", "w10"}) {
    dir.Write("s/" + host + ".xplane.pb", test::ProfileWithNoTime());
  }
  EXPECT_THAT(test::SessionsUnder(dir.location()), ElementsAre("s: chief evaluator w1 w10"));
}

}  // namespace
}  // namespace fleetprof
