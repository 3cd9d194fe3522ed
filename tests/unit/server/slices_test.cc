#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "server/timeline/replies.h"
#include "session/discovery/discovery.h"
#include "session/load_timeline.h"
#include "session/session.h"
#include "support/temp_dir.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

// The label of a lone event of that name, in a picture where it is `pixels` wide.
std::string LabelDrawnFor(const std::string& name, int pixels = 100) {
  test::XSpaceBuilder space;
  space.Thread("main").Add(name, 0, test::kMs);
  const test::TempDir dir;
  dir.Write("a.xplane.pb", space.Bytes());
  const Session session(FindSessions(dir.location()).value().sessions.at(0));
  const Timeline& timeline = *session.timeline();
  const Query query("start=0&end=1000000&rows=0:0&width=" + std::to_string(pixels));
  const nlohmann::json reply = nlohmann::json::parse(SlicesReply(timeline, query).value());
  return reply.at("styles").at(0).at(0).get<std::string>();
}

TEST(Slices, ALabelIsCutAfter160Bytes) {
  const std::string longest(160, 'x');
  EXPECT_EQ(LabelDrawnFor(longest), longest);
  EXPECT_EQ(LabelDrawnFor(longest + "y"), longest + "…");
}

TEST(Slices, ACutNeverSplitsACharacter) {
  const std::string four_bytes = "\xf0\x9f\x90\xa2";
  const std::string fits = std::string(156, 'x') + four_bytes;
  EXPECT_EQ(LabelDrawnFor(fits + "y"), fits + "…");
  for (const size_t before : {157, 158, 159, 160}) {
    const std::string start(before, 'x');
    EXPECT_EQ(LabelDrawnFor(start + four_bytes), start + "…") << before;
  }
}

TEST(Slices, ANarrowRunHasNoLabel) {
  EXPECT_EQ(LabelDrawnFor("work", 23), "");
  EXPECT_EQ(LabelDrawnFor("work", 30), "work");
}

}  // namespace
}  // namespace fleetprof
