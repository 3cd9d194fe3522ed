#include <gmock/gmock.h>

#include "deploy/hosting/archive.h"
#include "deploy/hosting/embedded.h"
#include "deploy/hosting/files.h"
#include "deploy/hosting/proxy/registration.h"
#include "deploy/hosting/proxy/viewer_exchange.h"
#include "deploy/hosting/vm.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof::hosting {
namespace {

using test::FailsWith;
using testing::FieldsAre;
using testing::HasSubstr;
using enum VmReport::State;

TEST(VmReportTest, ReadsEachState) {
  EXPECT_THAT(ParseVmReport("working starting up"), FieldsAre(kWorking, "starting up", ""));
  EXPECT_THAT(ParseVmReport("failed no bucket"), FieldsAre(kFailed, "no bucket", ""));
  EXPECT_THAT(ParseVmReport("ready https://a.test"), FieldsAre(kReady, "", "https://a.test"));
  EXPECT_THAT(ParseVmReport("ready-without-url no proxy"), FieldsAre(kReady, "no proxy", ""));
}

TEST(VmReportTest, TakesNothingElseForReady) {
  for (const char* value : {"", "ready", "ready soon", "readying https://a.test"}) {
    EXPECT_THAT(ParseVmReport(value), FieldsAre(kWorking, value, ""));
  }
}

TEST(VmReportTest, CannotDriveTheTerminal) {
  EXPECT_EQ(ParseVmReport("failed \x1b[2J").message.find('\x1b'), std::string::npos);
}

TEST(StartupScriptTest, AgreesWithTheClient) {
  const std::string script(embedded::kStartupScript);
  EXPECT_THAT(script, HasSubstr("port=" + std::to_string(kVmViewerPort)));
  EXPECT_THAT(script, HasSubstr(std::string(kReportNamespace) + "/" + std::string(kReportKey)));
}

TEST(ArchiveTest, RefusesANameThatTarWouldCut) {
  const ArchivedFile file{.name = std::string(100, 'x')};
  EXPECT_THAT(MakeArchive({&file, 1}), FailsWith(absl::StatusCode::kInvalidArgument, "too long"));
}

TEST(AddressedToTest, SwapsNamesAndCredentialsAndKeepsTheBody) {
  EXPECT_EQ(*AddressedTo({{"viewer", 80}, "secret"}, "a.test",
                         "POST /api/capture HTTP/1.1\r\nHOST: a.test\r\nCookie: google=1\r\n"
                         "Authorization: Bearer visitor\r\nOrigin: https://A.test\r\n"
                         "Connection: keep-alive\r\nContent-Length: 13\r\n\r\nHost: x\r\n\r\n{}"),
            "POST /api/capture HTTP/1.1\r\nHost: viewer:80\r\nConnection: close\r\n"
            "Authorization: Bearer secret\r\nOrigin: http://viewer:80\r\n"
            "Content-Length: 13\r\n\r\nHost: x\r\n\r\n{}");
}

TEST(AddressedToTest, LeavesAnotherOriginForTheViewerToRefuse) {
  for (const std::string origin : {"https://a.test.other.test", "http://a.test", "null"}) {
    const std::string line = "Origin: " + origin + "\r\n";
    EXPECT_EQ(*AddressedTo({{"viewer", 80}}, "a.test", "POST / HTTP/1.1\r\n" + line + "\r\n"),
              "POST / HTTP/1.1\r\nHost: viewer:80\r\nConnection: close\r\n" + line + "\r\n");
  }
}

TEST(AddressedToTest, RefusesWhatIsNoRequest) {
  for (const char* request : {"", "\r\n\r\n", "GET / HTTP/1.1\r\nHost: a"}) {
    EXPECT_THAT(AddressedTo({}, "a.test", request),
                FailsWith(absl::StatusCode::kInvalidArgument, "malformed"));
  }
}

TEST(RegistrationTest, IsReadBackOnlyInItsOwnFormat) {
  const test::TempDir folder;
  const std::string path = folder.location().Child("proxy.json").text();
  ASSERT_OK(SaveRegistration({"https://proxy.test/", "id", "a.test"}, path));
  EXPECT_THAT(*LoadRegistration(path), FieldsAre("https://proxy.test/", "id", "a.test"));

  ASSERT_OK(ReplaceFile(path, R"({"format":2,"proxy":"p","backendID":"id","hostname":"a.test"})"));
  EXPECT_THAT(LoadRegistration(path), FailsWith(absl::StatusCode::kInvalidArgument, "version"));
}

}  // namespace
}  // namespace fleetprof::hosting
