#include "capture/capture.h"

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <protozero/pbf_writer.hpp>

#include "capture/client/failure.h"
#include "capture/client/trace_facts.h"
#include "capture/session_folder.h"
#include "fake_profiler.h"
#include "store/schemes/store_for.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using test::FailsWith;
using test::FakeProfiler;
using test::kNever;
using test::ReadFile;
using test::Reply;
using test::Sends;
using test::Writes;
using testing::ElementsAre;
using testing::IsEmpty;
using Code = absl::StatusCode;

// Hidden files and empty folders too.
std::vector<std::string> LeavesUnder(const Location& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.text())) {
    if (entry.is_directory() && !fs::is_empty(entry)) continue;
    paths.push_back(entry.path().lexically_relative(folder.text()));
  }
  return paths;
}

HostFailure WhyFailed(const HostOutcome& host) { return FailureOf(host.stored_bytes.status()); }

class CaptureTest : public testing::Test, public CaptureObserver {
 protected:
  absl::StatusOr<CaptureOutcome> Run(const std::vector<const FakeProfiler*>& servers) {
    plan.hosts.clear();
    for (const FakeProfiler* server : servers) {
      plan.hosts.push_back(Address::Parse(server->address(), 0).value());
    }
    return Capture(plan, *this);
  }

  int Interrupts() override { return interrupts(); }
  void OnProgress(const CaptureProgress&) override {}
  void OnNotice(const std::string&) override {}
  void OnHostDone(const HostOutcome&) override { ++hosts_done; }

  const test::TempDir logs;
  const test::TempDir rescue;
  CapturePlan plan{.log_directory = logs.location(),
                   .session_name = "run",
                   .duration = 1ms,
                   .connect_timeout = kNever,
                   .rescue_directory = rescue.location()};
  std::function<int()> interrupts = [] { return 0; };
  int hosts_done = 0;
};

constexpr const char* kOnlyFile = "plugins/profile/run/127.0.0.1.xplane.pb";

TEST_F(CaptureTest, StoresSentAndWrittenTracesAndNothingElse) {
  const FakeProfiler sender(Sends("sent"));
  const FakeProfiler writer(Writes("written"));
  const CaptureOutcome outcome = Run({&sender, &writer, &sender}).value();
  ASSERT_EQ(outcome.hosts.size(), 2);
  EXPECT_EQ(outcome.StoredCount(), 2);
  EXPECT_EQ(ReadFile(outcome.hosts[0].file), "sent");
  EXPECT_EQ(ReadFile(outcome.hosts[1].file), "written");
  EXPECT_EQ(outcome.hosts[1].stored_bytes.value_or(0), 7);
  EXPECT_EQ(LeavesUnder(logs.location()).size(), 2);
}

TEST_F(CaptureTest, AFileThatAServerIsWritingIsNotListed) {
  std::atomic<size_t> listed = 0;
  const FakeProfiler writer([&](const proto::ProfileRequest& request) {
    auto reply = Writes("half")(request);
    EXPECT_OK(
        StoreFor(logs.location()).List(logs.location(), {".xplane.pb"}, [&](const ListPage& page) {
          listed += page.files.size();
          return true;
        }));
    return reply;
  });
  EXPECT_EQ(Run({&writer}).value().StoredCount(), 1);
  EXPECT_EQ(listed, 0);
}

TEST_F(CaptureTest, AnOkReplyWithoutAFileIsAFailureThatSaysWhere) {
  const FakeProfiler elsewhere(Sends(""));
  const HostOutcome host = Run({&elsewhere}).value().hosts.at(0);
  const proto::ProfileRequest sent = elsewhere.requests().at(0);
  EXPECT_EQ(WhyFailed(host), HostFailure::kNotShared);
  EXPECT_THAT(host.stored_bytes,
              FailsWith(Code::kNotFound, sent.repository_root() + "/" + sent.session_id() + "/" +
                                             sent.host_name() + ".xplane.pb"));
}

TEST_F(CaptureTest, AWrittenFileOfNoBytesIsAFailure) {
  const FakeProfiler writer(Writes(""));
  EXPECT_THAT(Run({&writer}).value().hosts.at(0).stored_bytes, FailsWith(Code::kDataLoss, "2 GiB"));
  EXPECT_THAT(LeavesUnder(logs.location()), ElementsAre("plugins/profile"));
}

TEST_F(CaptureTest, RetriesUnderANewIdUntilSomethingRuns) {
  std::atomic<int> calls = 0;
  const FakeProfiler waking([&](const proto::ProfileRequest& request) {
    return ++calls < 3 ? Writes("programs", true)(request) : Writes("events")(request);
  });
  const CaptureOutcome outcome = Run({&waking}).value();
  EXPECT_EQ(outcome.attempts, 3);
  EXPECT_EQ(hosts_done, 1);
  EXPECT_EQ(ReadFile(outcome.hosts[0].file), "events");
  EXPECT_NE(waking.requests()[0].session_id(), waking.requests()[1].session_id());
  EXPECT_THAT(LeavesUnder(logs.location()), ElementsAre(kOnlyFile));
}

TEST_F(CaptureTest, RetriesOnlyTheEmptyHostsAndOnlySoOften) {
  const FakeProfiler idle(Sends("programs", true));
  const FakeProfiler broken(test::Fails(absl::InternalError("broken")));
  plan.retries = 2;
  const CaptureOutcome outcome = Run({&idle, &broken}).value();
  EXPECT_EQ(WhyFailed(outcome.hosts[0]), HostFailure::kEmpty);
  EXPECT_EQ(idle.requests().size(), 3);
  EXPECT_EQ(broken.requests().size(), 1);
  EXPECT_EQ(hosts_done, 2);
}

TEST_F(CaptureTest, AnIdleHostAmongBusyOnesIsNotRetried) {
  const FakeProfiler idle(Sends("programs", true));
  const FakeProfiler busy(Sends("events"));
  const CaptureOutcome outcome = Run({&idle, &busy}).value();
  EXPECT_EQ(outcome.attempts, 1);
  EXPECT_EQ(WhyFailed(outcome.hosts[0]), HostFailure::kEmpty);
  EXPECT_EQ(outcome.StoredCount(), 1);
}

// The fields of an XSpace that hold the profiler's complaints.
enum class Complaint : uint8_t { kError = 2, kWarning = 3 };

std::string TraceWith(Complaint kind, const std::string& text) {
  std::string trace;
  protozero::pbf_writer space(trace);
  space.add_bytes(1, std::string(1000, 'p'));
  space.add_string(static_cast<uint8_t>(kind), text);
  return trace;
}

TEST_F(CaptureTest, ATraceThatSaysItLacksSomethingIsStoredAsIncomplete) {
  const std::string no_device = TraceWith(Complaint::kError, "Insufficient privilege");
  const FakeProfiler sender(Sends(no_device));
  const FakeProfiler writer(Writes(no_device));
  const FakeProfiler full(Sends(TraceWith(
      Complaint::kWarning, "9 events dropped because total device(activity) events reaches max")));
  const FakeProfiler fine(
      Sends(TraceWith(Complaint::kWarning, "1 events dropped because invalid timestamp")));
  const CaptureOutcome outcome = Run({&sender, &writer, &full, &fine}).value();
  EXPECT_EQ(outcome.StoredCount(), 4);
  EXPECT_EQ(ReadFile(outcome.hosts[1].file), no_device);
  EXPECT_EQ(FailureOf(outcome.hosts[0].Problem()), HostFailure::kIncomplete);
  EXPECT_THAT(outcome.hosts[1].Problem(), FailsWith(Code::kDataLoss, "Insufficient privilege"));
  EXPECT_THAT(outcome.hosts[2].Problem(), FailsWith(Code::kDataLoss, "9 events dropped"));
  EXPECT_OK(outcome.hosts[3].Problem());
}

TEST_F(CaptureTest, AShortWindowIsIncompleteUnlessTheUserEndedIt) {
  const FakeProfiler server(Sends(test::TraceOfWindow(std::chrono::system_clock::now(), 30ms)));
  plan.duration = 70ms;
  EXPECT_THAT(Run({&server}).value().hosts.at(0).Problem(),
              FailsWith(Code::kDataLoss, "covers 30.0 ms of the 70.0 ms"));
  plan.session_name = "stopped";
  plan.duration = kNever;
  interrupts = [&] { return server.requests().size() < 2 ? 0 : 1; };
  EXPECT_OK(Run({&server}).value().hosts.at(0).Problem());
}

TEST(TraceFacts, ACutOrDamagedTraceIsNeverReadOutOfBounds) {
  const std::string whole = test::TraceOfWindow(std::chrono::system_clock::now(), 30ms) +
                            TraceWith(Complaint::kError, "no CUPTI");
  const auto facts_in = [](const std::string& trace) {
    return ReadTraceFacts(trace.size(), [&](uint64_t offset, std::span<char> out) {
      EXPECT_EQ(trace.copy(out.data(), out.size(), offset), out.size());
      return absl::OkStatus();
    });
  };
  EXPECT_THAT(facts_in(whole).errors, ElementsAre("no CUPTI"));
  for (size_t i = 0; i < whole.size(); ++i) {
    EXPECT_THAT(facts_in(whole.substr(0, i)).errors, IsEmpty());
    facts_in(std::string(whole).replace(i, 1, "\xff"));
  }
}

TEST(Remedies, ThoseForTheViewerNameNoFlag) {
  for (const HostFailure failure :
       {HostFailure::kUnreachable, HostFailure::kTimedOut, HostFailure::kEmpty,
        HostFailure::kTracerFailed, HostFailure::kIncomplete}) {
    EXPECT_THAT(std::string(RemedyFor(failure)), testing::HasSubstr("--"));
    EXPECT_THAT(std::string(RemedyFor(failure, SettingNames::kFormFields)),
                testing::Not(testing::HasSubstr("--")));
  }
}

TEST_F(CaptureTest, AHungHostTimesOut) {
  const FakeProfiler hung(nullptr);
  plan.timeout = 100ms;
  EXPECT_EQ(WhyFailed(Run({&hung}).value().hosts.at(0)), HostFailure::kTimedOut);
}

TEST_F(CaptureTest, OneInterruptKeepsTheDataAndASecondGivesUpOnTheRest) {
  const FakeProfiler hung(nullptr);
  const FakeProfiler good(Sends("trace"));
  plan.duration = 0ms;
  plan.timeout = kNever;
  interrupts = [&] { return good.requests().empty() ? 0 : 1 + hosts_done; };
  const CaptureOutcome outcome = Run({&hung, &good}).value();
  EXPECT_TRUE(outcome.interrupted);
  EXPECT_EQ(WhyFailed(outcome.hosts[0]), HostFailure::kCancelled);
  EXPECT_EQ(ReadFile(outcome.hosts[1].file), "trace");
}

TEST_F(CaptureTest, AnInterruptedSessionNameCanBeUsedAgain) {
  const FakeProfiler idle(Sends("programs", true));
  plan.duration = 0ms;
  interrupts = [&] { return idle.requests().empty() ? 0 : 1; };
  EXPECT_EQ(Run({&idle}).value().attempts, 1);
  interrupts = [&] { return idle.requests().size() < 2 ? 0 : 1; };
  ASSERT_OK(Run({&idle}));
  EXPECT_NE(idle.requests().at(0).session_id(), idle.requests().at(1).session_id());
}

TEST_F(CaptureTest, ATraceThatCannotBeStoredIsKeptElsewhere) {
  const FakeProfiler server([&](const proto::ProfileRequest&) {
    logs.Write(kOnlyFile, "someone else's");
    return Reply("trace");
  });
  const HostOutcome host = Run({&server}).value().hosts.at(0);
  const Location kept = rescue.location().Child(LeavesUnder(rescue.location()).at(0));
  EXPECT_EQ(WhyFailed(host), HostFailure::kNotStored);
  EXPECT_THAT(host.stored_bytes,
              FailsWith(Code::kAlreadyExists, "fleetprof collect " + rescue.location().text()));
  EXPECT_EQ(ReadFile(kept), "trace");
  EXPECT_EQ(ReadFile(host.file), "someone else's");

  plan.session_name = "second";
  plan.rescue_directory = kept;
  const FakeProfiler unlucky([&](const proto::ProfileRequest&) {
    logs.Write("plugins/profile/second/127.0.0.1.xplane.pb", "someone else's");
    return Reply("trace");
  });
  EXPECT_THAT(Run({&unlucky}).value().hosts.at(0).stored_bytes,
              FailsWith(Code::kAlreadyExists, "The trace is lost"));
}

TEST_F(CaptureTest, AUsedSessionOrUnwritableFolderIsFoundBeforeTheWindow) {
  const FakeProfiler server(Writes("new"));
  const Location old = logs.Write(kOnlyFile, "old");
  EXPECT_THAT(Run({&server}), FailsWith(Code::kAlreadyExists, "already holds a capture"));
  EXPECT_THAT(LeavesUnder(logs.location()), ElementsAre(kOnlyFile));
  plan.log_directory = old;
  EXPECT_THAT(Run({&server}), FailsWith(Code::kFailedPrecondition, "cannot create"));
  EXPECT_THAT(server.requests(), IsEmpty());
  EXPECT_EQ(ReadFile(old), "old");
}

TEST(SessionFolder, CapturesOfTheSameSecondGetAFolderEach) {
  const test::TempDir logs;
  logs.Write("plugins/profile/s/host.xplane.pb", "finished");
  const auto running = SessionFolder::ReserveFirstFree(logs.location(), "s");
  const auto next = SessionFolder::ReserveFirstFree(logs.location(), "s");
  EXPECT_EQ(running.value().location().Name(), "s_2");
  EXPECT_EQ(next.value().location().Name(), "s_3");
  EXPECT_THAT(SessionFolder::Reserve(logs.location(), "s_2"),
              FailsWith(Code::kAlreadyExists, "another capture is using"));
}

TEST(SessionFolder, ANameIsOnePartOfAPath) {
  EXPECT_OK(CheckSessionName("größer run:1.5"));
  for (const char* name : {"", ".", "..", "../a", "a/b", "a\\b", ".hidden", "a\nb", "\xff"}) {
    EXPECT_THAT(CheckSessionName(name), FailsWith(Code::kInvalidArgument, "one folder")) << name;
  }
}

}  // namespace
}  // namespace fleetprof
