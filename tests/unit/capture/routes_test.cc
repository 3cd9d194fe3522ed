#include <gmock/gmock.h>

#include <filesystem>
#include <numeric>

#include "capture/client/failure.h"
#include "capture/routes/machines.h"
#include "capture/routes/pods.h"
#include "capture/routes/remote_file.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof::routes {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using testing::IsEmpty;
using Code = absl::StatusCode;

void Ignore(const std::string&) {}

// "name:port" for each, with its failure if it has one.
Words Lines(const std::vector<Host>& hosts) {
  Words lines;
  for (const Host& host : hosts) {
    lines.push_back(host.address.ToString());
    if (!host.problem.ok()) (lines.back() += " ") += NameOf(FailureOf(host.problem));
  }
  return lines;
}

absl::StatusOr<std::vector<Host>> Choose(const std::vector<Pod>& pods, const HostChoice& choice) {
  const auto all = [&](const auto&) { return pods; };
  return FindPods({.named = all, .matching = all, .place = "here"}, choice, Ignore);
}

TEST(Listings, AreRefusedIfTheyNestTooDeepToCopy) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_THAT(ParsePods(R"({"status":)" + deep + "}"), FailsWith(Code::kInvalidArgument, "nests"));
  EXPECT_THAT(ParseMachines(R"({"labels":)" + deep + "}", MachineKind::kVm, {}),
              FailsWith(Code::kInvalidArgument, "nests"));
}

TEST(Sample, IsEvenlySpacedFromTheFirst) {
  const auto sample = [](int all, size_t count) {
    std::vector<int> items(all);
    std::iota(items.begin(), items.end(), 0);
    KeepSample(items, count);
    return items;
  };
  EXPECT_THAT(sample(1000, 4), ElementsAre(0, 250, 500, 750));
  EXPECT_THAT(sample(4, 3), ElementsAre(0, 1, 2));
  EXPECT_THAT(sample(2, 0), ElementsAre(0, 1));
  EXPECT_THAT(sample(2, 9), ElementsAre(0, 1));
}

TEST(Pods, NamedOnesComeFirstAndEachServerOnce) {
  const std::vector<Pod> pods = {{"w10", "Running", "10.0.0.1"},
                                 {"w2", "Running", "10.0.0.2"},
                                 {"w3", "Running", ""},
                                 {"old", "Failed", ""}};
  const HostChoice choice{.names = {{"w10", 1}, {"w10", 2}, {"x", 1}}, .selector = "a", .port = 1};
  EXPECT_THAT(Lines(*Choose(pods, choice)),
              ElementsAre("w10:1", "w10:2", "x:1 not found", "w2:1", "w3:1 not running"));
  EXPECT_THAT(Lines(*Choose(pods, {.names = {{"old", 1}}})), ElementsAre("old:1 not running"));
  EXPECT_THAT(Choose({pods[3]}, choice), FailsWith(Code::kNotFound, "no unfinished pod in here"));
}

TEST(Pods, ASampleTakesRunningOnesAndKeepsWrongNames) {
  const std::vector<Pod> pods = {
      {"a", "Pending", ""}, {"b", "Running", "10.0.0.2"}, {"c", "Running", "10.0.0.3"}};
  const HostChoice choice{.names = {{"x", 1}}, .selector = "a", .port = 1, .sample = 1};
  EXPECT_THAT(Lines(*Choose(pods, choice)), ElementsAre("b:1", "x:1 not found"));
}

TEST(Pods, APageNamesTheNextAndBadTextIsAnError) {
  const PodPage page = *ParsePods(R"({"metadata": {"continue": "more"}, "items": [
      {"metadata": {"name": "a", "annotations": {}}, "spec": {"x": [1]}, "status": {"podIP": "::2"}}]})");
  EXPECT_EQ(page.next, "more");
  ASSERT_EQ(page.pods.size(), 1);
  EXPECT_EQ(page.pods[0].ip, "::2");
  for (const char* text : {"<html>", "[]", "{}", R"({"items": [{"metadata": {"name": 1}}]})"}) {
    EXPECT_THAT(ParsePods(text), FailsWith(Code::kDataLoss, "cannot be read")) << text;
  }
}

Words Selected(std::string_view selector) {
  const auto listed = ParseMachines(R"([{"name": "a", "labels": {"job": "x", "spot": ""}},
      {"name": "b", "labels": {"job": "y"}}, {"name": "c"}])",
                                    MachineKind::kVm, *ParseLabelSelector(selector));
  Words names;
  for (const Resource& machine : *listed) {
    if (machine.selected) names.push_back(machine.name);
  }
  return names;
}

TEST(Machines, ASelectorMeansWhatItDoesInKubernetes) {
  EXPECT_THAT(Selected("job=x"), ElementsAre("a"));
  EXPECT_THAT(Selected("job == y"), ElementsAre("b"));
  EXPECT_THAT(Selected("job!=x"), ElementsAre("b", "c"));
  EXPECT_THAT(Selected("job"), ElementsAre("a", "b"));
  EXPECT_THAT(Selected("job, !spot"), ElementsAre("b"));
  EXPECT_THAT(Selected(""), IsEmpty());
  for (const char* selector : {"job in (x)", "=x", "!", "a=b=c", "labels.job:x"}) {
    EXPECT_THAT(ParseLabelSelector(selector), FailsWith(Code::kInvalidArgument, "KEY=VALUE"));
  }
}

// Runs the words on this machine, inside the shell text `wrapper`.
RemoteShell ShellThat(const std::string& wrapper) {
  return [wrapper](Words words, int output_fd) {
    words.insert(words.begin(), {"sh", "-c", wrapper, "sh"});
    return Gcloud({}).Run({.arguments = words, .output_fd = output_fd});
  };
}

TEST(RemoteFile, ComesWholeOrNotAtAll) {
  const test::TempDir dir;
  const std::string content("\0\nfleetprof-size:1\n\r\xff", 21);
  const std::string path = dir.Write("it's $a b", content).text();
  EXPECT_EQ(ReadRemoteFile(ShellThat(R"(echo Welcome; "$@"; echo Bye)"), path)->ToString(),
            content);
  EXPECT_THAT(ReadRemoteFile(ShellThat(R"("$@" | head -c 30)"), path),
              FailsWith(Code::kDataLoss, "only 12 of its 21 bytes"));
  EXPECT_THAT(ReadRemoteFile(ShellThat("true"), path), FailsWith(Code::kDataLoss, "sent no file"));
  EXPECT_THAT(ReadRemoteFile(ShellThat(R"("$@")"), path + "x"),
              FailsWith(Code::kUnknown, "No such file"));
}

TEST(RemoteFile, RemovingOneLeavesItsNeighbour) {
  const test::TempDir dir;
  const Location first = dir.Write("a b/1", "x");
  const Location second = dir.Write("a b/2", "x");
  ASSERT_OK(RemoveRemoteFile(ShellThat(R"("$@")"), first.text(), true));
  EXPECT_FALSE(std::filesystem::exists(first.text()));
  EXPECT_TRUE(std::filesystem::exists(second.text()));
  ASSERT_OK(RemoveRemoteFile(ShellThat(R"("$@")"), second.text(), true));
  EXPECT_TRUE(std::filesystem::is_empty(dir.location().text()));
}

}  // namespace
}  // namespace fleetprof::routes
