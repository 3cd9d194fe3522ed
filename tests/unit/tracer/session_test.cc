// What is annotated comes back from the file, through the program's own reader.
#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <optional>
#include <thread>

#include "base/time.h"
#include "fleetprof/profiler_session.h"
#include "support/read_trace.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using tracer::Annotation;
using tracer::ProfilerSession;
using Code = absl::StatusCode;

constexpr uint64_t kHourNs = 3'600'000'000'000;

std::unique_ptr<ProfilerSession> Start(const tracer::SessionOptions& options = {}) {
  return ProfilerSession::Start(options).value();
}

Trace Finish(ProfilerSession& session) {
  EXPECT_OK(session.Stop());
  return test::ReadTrace(session.xspace()).value();
}

// Each as "name key=value...".
std::vector<std::string> Described(const Trace& trace) {
  std::vector<std::string> events;
  const Plane& host = trace.planes.at(0);
  for (size_t t = 0; t < host.tracks.size(); ++t) {
    const Track& track = host.tracks[t];
    for (size_t i = 0; i < track.size(); ++i) {
      std::string& text = events.emplace_back(host.types[track.type[i]].name);
      const auto arguments = trace.details->Arguments(0, t, track.StoredIndex(i)).value();
      for (const Argument& each : arguments) text += " " + each.name + "=" + ToString(each.value);
    }
  }
  return events;
}

int64_t StopTimeOf(const Trace& trace) {
  return trace.planes.at(1).FindArgument("profile_stop_time").Integer().value();
}

TEST(Tracer, KeepsEveryKindOfEventWithItsArguments) {
  const auto session = Start();
  {
    const tracer::Step step("train", 7);
    Annotation load(std::string("lo") + "ad", {{"shard", -3}, {"id", UINT64_MAX}, {"share", 0.5}});
    const tracer::Op op("decode", {{"file", std::string("a,b=c#")}});
    const tracer::Collective sum(tracer::Collective::kAllReduce, "gradients");
    load.Add({{"hit", true}});
    tracer::Counter("queue", 2.5);
  }
  const Trace trace = Finish(*session);
  EXPECT_THAT(
      Described(trace),
      ElementsAre("train _r=1 step_num=7", "load shard=-3 id=18446744073709551615 share=0.5 hit=1",
                  "decode hlo_op=decode file=a,b=c#", "gradients hlo_op=all-reduce.gradients",
                  "queue value=2.5"));
  EXPECT_EQ(trace.planes[0].tracks[0].step_markers.at(0).number, 7);
}

TEST(Tracer, PutsEventsOnTheWallClock) {
  const auto session = Start();
  const int64_t before = UnixNowNs();
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  {
    const Annotation sleep("sleep");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const int64_t after = UnixNowNs();
  const Trace trace = Finish(*session);
  EXPECT_GE(trace.end - trace.begin, 5'000'000'000);
  EXPECT_GT(*trace.origin_unix_ns + trace.begin / 1000, before);
  EXPECT_LT(*trace.origin_unix_ns + trace.end / 1000, after);
}

TEST(Tracer, RecordsNothingOutsideItsWindowOrItsRecorder) {
  tracer::Recorder other;
  EXPECT_FALSE(Annotation("before").recorded());
  const auto session = Start();
  const auto other_session = Start({.recorder = &other});
  for (int i = 0; i < 2; ++i) {
    const Annotation own("own");
    const Annotation others("other's", {}, other);
  }
  EXPECT_OK(session->Stop());
  EXPECT_FALSE(Annotation("after").recorded());
  EXPECT_THAT(Described(Finish(*session)), ElementsAre("own", "own"));
  EXPECT_THAT(Described(Finish(*other_session)), ElementsAre("other's", "other's"));
}

TEST(Tracer, CutsEventsThatCrossAnEndOfTheWindow) {
  std::optional<tracer::Step> step(std::in_place, tracer::Name("train"), 1);
  std::optional<Annotation> unnamed(std::in_place, std::string(100, 'x'));
  const auto session = Start();
  unnamed.reset();
  step.reset();
  step.emplace(tracer::Name("train"), 2);
  const tracer::Collective hung(tracer::Collective::kBarrier, "hung", {{"peer", 4}});
  const Trace trace = Finish(*session);
  EXPECT_THAT(Described(trace),
              ElementsAre("train cut=start", "(began before the recording) cut=start",
                          "train cut=end cut_step_num=2", "hung cut=end peer=4"));
  EXPECT_THAT(trace.planes[0].tracks[0].step_markers, IsEmpty());
  EXPECT_EQ(trace.begin, 0);
  EXPECT_EQ(*trace.origin_unix_ns + trace.end / 1000, StopTimeOf(trace));

  // In the next window it is not mistaken for the event that has its old number.
  const auto next = Start();
  const Annotation first("first");
  step->Add({{"late", 1}});
  step.reset();
  EXPECT_THAT(Described(Finish(*next)), ElementsAre("train cut=start", "first cut=end"));
}

TEST(Tracer, KeepsTheEventsOfAThreadThatExitsAndOfItsDestructors) {
  struct AnnotatesLast {
    ~AnnotatesLast() { const Annotation last("last"); }
  };
  const auto session = Start();
  std::thread([] {
    thread_local const AnnotatesLast last;
    pthread_setname_np(pthread_self(), "loader");
    const Annotation work("work");
  }).join();
  const Trace trace = Finish(*session);
  EXPECT_THAT(Described(trace), ElementsAre("work", "last"));
  EXPECT_THAT(trace.planes[0].tracks[0].name, testing::StartsWith("loader/"));
}

TEST(Tracer, AnEventMayEndOnAnotherThread) {
  const auto session = Start();
  auto request = std::make_unique<Annotation>(tracer::Name("request"));
  std::thread([&] {
    const Annotation reply("reply");
    request->Add({{"status", 200}});
    request.reset();
  }).join();
  EXPECT_THAT(Described(Finish(*session)), UnorderedElementsAre("request status=200", "reply"));
}

TEST(Tracer, MendsTextThatNoFileCouldHold) {
  const auto session = Start();
  {
    const Annotation invalid("caf\xe9");
    const Annotation huge("huge", {{"text", std::string(1 << 20, 'x')}});
  }
  EXPECT_THAT(
      Described(Finish(*session)),
      ElementsAre(testing::StrCaseEq("caf\\xe9"), "huge text=" + std::string(65532, 'x') + "..."));
  EXPECT_THAT(session->xspace(), Not(HasSubstr("caf\xe9")));
}

TEST(Tracer, ManyThreadsLoseNothing) {
  constexpr int kThreads = 4;
  constexpr int kEach = 30'000;
  const auto session = Start();
  {
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        for (int i = 0; i < kEach; ++i) const Annotation work("work");
      });
    }
  }
  const Trace trace = Finish(*session);
  EXPECT_EQ(trace.EventCount(), kThreads * kEach);
  EXPECT_FALSE(trace.details->MayHave(0, "cut"));
}

TEST(Tracer, WindowsThatComeAndGoUnderBusyThreadsHaveNoHoles) {
  std::atomic<int64_t> steps = 0;
  const auto work = [&](const std::stop_token& stop) {
    for (int64_t i = 0; !stop.stop_requested(); ++i) {
      const tracer::Step step("step", i);
      ++steps;
      std::this_thread::yield();
    }
  };
  const std::jthread threads[] = {std::jthread(work), std::jthread(work)};
  for (int window = 0; window < 20; ++window) {
    const auto session = Start();
    for (const int64_t enough = steps + 50; steps < enough;) std::this_thread::yield();
    const Trace trace = Finish(*session);
    EXPECT_GE(trace.EventCount(), 48);
    for (const Track& track : trace.planes[0].tracks) {
      const std::vector<StepMarker>& whole = track.step_markers;
      EXPECT_LE(track.size(), whole.size() + 2);
      if (whole.empty()) continue;
      EXPECT_EQ(*whole.back().number - *whole.front().number + 1, std::ssize(whole));
    }
  }
}

TEST(Tracer, ClosesEarlyAtItsMemoryLimitAndSaysSo) {
  const auto session = Start({.memory_limit = 100'000});
  uint64_t begun = 0;
  while (Annotation("work").recorded()) ++begun;
  EXPECT_OK(session->Wait());
  const Trace trace = Finish(*session);
  EXPECT_NEAR(trace.EventCount(), begun, 1);
  EXPECT_THAT(trace.warnings, ElementsAre(HasSubstr("later events were dropped")));
}

TEST(ProfilerSession, KeepsItsStartTimeAndItsDuration) {
  const int64_t start = UnixNowNs() + 50'000'000;
  const auto session =
      Start({.start_timestamp_ns = static_cast<uint64_t>(start), .duration_ms = 30});
  EXPECT_OK(session->Wait());
  const Trace trace = Finish(*session);
  EXPECT_GE(trace.origin_unix_ns, start);
  EXPECT_GE(StopTimeOf(trace) - *trace.origin_unix_ns, 29'000'000);
}

TEST(ProfilerSession, HoldsItsRecorderUntilItIsStoppedEvenBeforeTheStart) {
  for (const uint64_t start : {UnixNowNs() + kHourNs, UINT64_MAX}) {
    const auto session = Start({.start_timestamp_ns = start, .duration_ms = UINT64_MAX});
    EXPECT_FALSE(Annotation("early").recorded());
    EXPECT_THAT(ProfilerSession::Start(), FailsWith(Code::kFailedPrecondition, "Another"));
    EXPECT_EQ(Finish(*session).EventCount(), 0);
  }
}

TEST(ProfilerSession, WritesWhenItEndsAndReplacesNoFile) {
  const test::TempDir logs;
  const Location taken = logs.Write("plugins/profile/run/a_1.xplane.pb", "earlier");
  const tracer::SessionOptions options{
      .repository_path = logs.location().text(), .session_name = "run", .host_name = "a:1"};
  const auto session = Start(options);
  EXPECT_OK(session->Stop());
  const Location second = taken.Parent().Child("a_1_2.xplane.pb");
  EXPECT_EQ(session->path(), second.text());
  EXPECT_EQ(test::ReadFile(second), session->xspace());

  Start(options).reset();
  EXPECT_EQ(test::ReadFile(taken), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(taken.Parent().text()), {}), 3);
}

TEST(ProfilerSession, RefusesAPlaceThatCannotBeWrittenAndKeepsATraceThatWasNot) {
  const test::TempDir logs;
  const std::string root = logs.location().text();
  EXPECT_THAT(ProfilerSession::Start({.repository_path = logs.Write("file", "").text()}),
              FailsWith(Code::kFailedPrecondition, "cannot write to"));
  EXPECT_THAT(ProfilerSession::Start({.repository_path = "gs://bucket"}),
              FailsWith(Code::kUnimplemented, "fleetprof collect"));
  EXPECT_THAT(ProfilerSession::Start({.repository_path = root, .host_name = "../a"}),
              FailsWith(Code::kInvalidArgument, "must not be a path"));

  const auto session = Start({.repository_path = root});
  tracer::Counter("kept", 1);
  std::filesystem::remove_all(root + "/plugins");
  EXPECT_THAT(session->Stop(), FailsWith(Code::kNotFound, "cannot write"));
  EXPECT_EQ(test::ReadTrace(session->xspace())->EventCount(), 1);
}

}  // namespace
}  // namespace fleetprof
