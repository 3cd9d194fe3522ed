#include "catalog/discovery.h"

#include <filesystem>

#include "support/found_sessions.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class DiscoveryTest : public testing::Test {
 protected:
  std::vector<std::string> Found(std::string_view under = {}) {
    return test::SessionsUnder(under.empty() ? dir.location() : dir.location().Child(under));
  }

  test::TempDir dir;
};

TEST_F(DiscoveryTest, NamesASessionFromWhereverTheSearchBegins) {
  dir.Write("run1/plugins/profile/s1/w10.xplane.pb", "");
  dir.Write("run1/plugins/profile/s1/w2.example.com.XPlane.PB", "");
  dir.Write("run1/plugins/profile/s1/w2.trace.json.gz", "");
  EXPECT_THAT(Found(), ElementsAre("run1/s1: w2.example.com w10"));
  for (const char* root :
       {"run1", "run1/plugins", "run1/plugins/profile", "run1/plugins/profile/s1"}) {
    EXPECT_THAT(Found(root), ElementsAre("s1: w2.example.com w10")) << root;
  }
}

TEST_F(DiscoveryTest, AFileNamedDirectlyMayHaveAnyName) {
  dir.Write("downloads/trace (1).bin", "");
  EXPECT_THAT(Found("downloads/trace (1).bin"), ElementsAre("downloads: trace (1).bin"));
}

TEST_F(DiscoveryTest, NamesThatWouldCollideStayApart) {
  dir.Write("run/plugins/profile/s/a.xplane.pb", "");
  dir.Write("run/s/b.xplane.pb", "");
  EXPECT_THAT(Found(), UnorderedElementsAre("run/plugins/profile/s: a", "run/s: b"));

  dir.Write("run/s/b.XPLANE.PB", "");
  const Session session = FindSessions(dir.location().Child("run/s")).value().sessions.at(0);
  EXPECT_NE(session.files.at(0).host, session.files.at(1).host);
}

TEST_F(DiscoveryTest, TheNewestComesFirstAndAnyCanBeChosenByName) {
  const Location old = dir.Write("z/plugins/profile/s/h.xplane.pb", "");
  std::filesystem::last_write_time(old.text(),
                                   std::chrono::file_clock::now() - std::chrono::hours(1));
  dir.Write("a/plugins/profile/s/h.xplane.pb", "");
  const Listing listing = FindSessions(dir.location()).value();
  EXPECT_EQ(listing.sessions.at(0).name, "a/s");
  EXPECT_EQ(listing.Find("z/s/").value()->location, old.Parent());
  EXPECT_THAT(listing.Find("s"), test::FailsWith(absl::StatusCode::kInvalidArgument, "2 sessions"));
  EXPECT_THAT(listing.Find("t"), test::FailsWith(absl::StatusCode::kNotFound, "'t'"));
}

TEST(ListedProblems, EachIsASessionsOwnOrBeyondIt) {
  const Location root = Location::Parse("/logs").value();
  const Problem own{"/logs/b.xplane.pb", "is a link to a file that does not exist"};
  const Problem subfolder{"/logs/newer", "cannot be read"};
  const Problem elsewhere{"/logs/other/c.xplane.pb", "cannot be read"};
  const Listing listing = Arrange(root, {.files = {FileInfo{.location = root.Child("a.xplane.pb")}},
                                         .problems = {own, subfolder, elsewhere}});
  const Session& session = listing.sessions.at(0);
  EXPECT_THAT(session.problems, ElementsAre(Problem{"b.xplane.pb", own.message}));
  EXPECT_THAT(listing.ProblemsBeyond(session), ElementsAre(subfolder, elsewhere));
}

TEST_F(DiscoveryTest, CombiningKeepsHostsOfOneNameApart) {
  dir.Write("a/h.xplane.pb", "");
  dir.Write("b/h.xplane.pb", "");
  std::vector<Session> sessions = FindSessions(dir.location()).value().sessions;
  sessions.push_back(sessions.front());
  const Session combined = Combine(sessions);
  ASSERT_EQ(combined.files.size(), 2);
  EXPECT_EQ(combined.files[0].host, "a/h");
}

}  // namespace
}  // namespace fleetprof
