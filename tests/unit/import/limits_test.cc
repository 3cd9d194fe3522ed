#include "support/read_trace.h"
#include "support/status_matchers.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {
namespace {

auto IsTooRepetitive() { return FailsWith(absl::StatusCode::kResourceExhausted, "so often"); }

TEST(Limits, AnEventsArgumentsAreNotCopiedPastTheExpansionLimit) {
  const auto arguments = [](size_t count) {
    XSpaceBuilder space;
    space.Thread("main").Add("a", 0, kUs, Stats(count, {"text", std::string(10'000, 't')}));
    return ReadTrace(space.Bytes()).value().details->Arguments(0, 0, 0);
  };
  EXPECT_EQ(arguments(300).value().size(), 300);
  EXPECT_THAT(arguments(600), IsTooRepetitive());
}

TEST(Limits, ManyThreadsShareWhatTheirFileMayRepeat) {
  const auto visit = [](int threads) {
    XSpaceBuilder space;
    for (int i = 0; i < threads; ++i) {
      space.Thread(std::to_string(i)).Add("a", 0, kUs, {{"text", std::string(100'000, 't')}});
    }
    const std::string_view name = "text";
    return ReadTrace(space.Bytes()).value().VisitEvents(0, 0, {&name, 1}, [](size_t, auto) {});
  };
  EXPECT_OK(visit(200));
  EXPECT_THAT(visit(400), IsTooRepetitive());
}

TEST(Limits, TypesAreNotGivenOneLongTextPastTheExpansionLimit) {
  XSpaceBuilder space;
  space.Thread("main").Add("a", 0, kUs);
  for (int i = 0; i < 400; ++i) {
    space.Plane("/host:CPU").metadata[std::to_string(i)].stats = {
        {"text", std::string(100'000, 't')}};
  }
  const std::string_view name = "text";
  EXPECT_THAT(ReadTrace(space.Bytes()).value().VisitTypes(0, {&name, 1}, [](size_t, auto) {}),
              IsTooRepetitive());
}

}  // namespace
}  // namespace fleetprof::test
