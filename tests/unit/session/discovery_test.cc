#include "session/discovery/discovery.h"

#include "support/found_sessions.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"
#include "support/timed_profile.h"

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
  dir.Write("run1/plugins/profile/s1/w2.example.com.trace.json.gz", "");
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
  const ListedSession session = FindSessions(dir.location().Child("run/s")).value().sessions.at(0);
  EXPECT_NE(session.files.at(0).host, session.files.at(1).host);
}

TEST_F(DiscoveryTest, TheNewestComesFirstAndAnyCanBeChosenByName) {
  dir.Write("a/plugins/profile/s/h.xplane.pb", test::ProfileOfWindow(5000, 6000));
  const Location old = dir.Write("z/plugins/profile/s/h.xplane.pb", test::ProfileOfWindow(0, 1000));
  const Listing listing = FindSessions(dir.location()).value();
  EXPECT_EQ(listing.sessions.at(0).name, "a/s");
  EXPECT_EQ(listing.Find("z/s/").value()->location, old.Parent());
  EXPECT_THAT(listing.Find("s"), test::FailsWith(absl::StatusCode::kInvalidArgument, "2 sessions"));
  EXPECT_THAT(listing.Find("t"), test::FailsWith(absl::StatusCode::kNotFound, "'t'"));
}

TEST_F(DiscoveryTest, ASystemsOwnFilesAreNeitherHostsNorSessions) {
  dir.Write("run/plugins/profile/s/w0.xplane.pb", "");
  for (const char* litter :
       {"run/plugins/profile/s/._w0.xplane.pb", "__MACOSX/run/plugins/profile/s/._w0.xplane.pb",
        ".Trash-1000/files/s/w0.xplane.pb", "run/.ipynb_checkpoints/w0.xplane.pb"}) {
    dir.Write(litter, "Mac OS X");
  }
  EXPECT_THAT(Found(), ElementsAre("run/s: w0"));
  const Listing listing = FindSessions(dir.location()).value();
  EXPECT_TRUE(listing.problems.empty() && listing.unreadable.empty() &&
              listing.sessions[0].problems.empty());
  EXPECT_THAT(Found(".Trash-1000/files"), ElementsAre("s: w0"));
}

TEST_F(DiscoveryTest, AFileThatLooksLikeAProfileIsNamedAndIsAnErrorIfItsHostIsMissing) {
  for (const char* name :
       {"w0.xplane.pb", "w0.trace.json.gz", "w0.xplane.pb.gz", "w0.xplane.pb.md5",
        "w1.xplane.pb.incomplete", "w2.xplane.pb.xz", "w3.nsys-rep"}) {
    dir.Write(std::string("s/") + name, "bytes");
  }
  std::map<std::string, bool> is_error;
  const Listing listing = FindSessions(dir.location()).value();
  for (const Problem& problem : listing.sessions.at(0).problems) {
    is_error[problem.file] = problem.severity == Problem::Severity::kError;
  }
  using testing::Pair;
  EXPECT_THAT(is_error,
              ElementsAre(Pair("w0.xplane.pb.gz", false), Pair("w1.xplane.pb.incomplete", true),
                          Pair("w2.xplane.pb.xz", true), Pair("w3.nsys-rep", false)));
}

TEST(ListedProblems, EachIsASessionsOwnOrBeyondIt) {
  const Location root = Location::Parse("/logs").value();
  const Problem own{"/logs/b.xplane.pb", "is a link to a file that does not exist"};
  const Problem subfolder{"/logs/newer", "cannot be read"};
  const Problem elsewhere{"/logs/other/c.xplane.pb", "cannot be read"};
  ListPage found{.files = {FileInfo{.location = root.Child("a.xplane.pb")}},
                 .problems = {own, subfolder, elsewhere}};
  FileFacts facts;
  const Listing listing = MakeListing(Arrange(root, std::move(found)), Merging::kOn, facts);
  const ListedSession& session = listing.sessions.at(0);
  EXPECT_THAT(session.problems, ElementsAre(Problem{"b.xplane.pb", own.message}));
  EXPECT_THAT(listing.ProblemsBeyond(session), ElementsAre(subfolder, elsewhere));
}

TEST_F(DiscoveryTest, CombiningKeepsHostsOfOneNameApart) {
  dir.Write("a/h.xplane.pb", "");
  dir.Write("b/h.xplane.pb", "");
  std::vector<ListedSession> sessions = FindSessions(dir.location()).value().sessions;
  sessions.push_back(sessions.front());
  const ListedSession combined = Combine(sessions);
  ASSERT_EQ(combined.files.size(), 2);
  EXPECT_EQ(combined.files[0].host, "a/h");
}

}  // namespace
}  // namespace fleetprof
