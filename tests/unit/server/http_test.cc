#include <gmock/gmock.h>

#include "server/access.h"
#include "server/http/http_reply.h"

namespace fleetprof {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr size_t kSeveralChunks = 1 << 20;

struct Sent {
  std::string bytes;
  bool keep_alive = false;
};

Sent Stream(size_t size, const absl::Status& ending, bool chunks = true) {
  const auto answer = [&] {
    return StreamedDownload("text/plain", "a", [&](const BodyWriter& write) {
      for (size_t i = 0; i < size; i += 1024) FP_RETURN_IF_ERROR(write(std::string(1024, '~')));
      return ending;
    });
  };
  std::string sent;
  const LastBytes last = Reply({.method = "GET"}, answer, {.keep_alive = true, .chunks = chunks},
                               [&](const std::string& bytes) { return !(sent += bytes).empty(); });
  return {sent + last.head + last.body, last.keep_alive};
}

int StatusFor(const AccessRules& rules, std::map<std::string, std::string> headers) {
  const Request request{.method = "POST", .target = "/api/x", .headers = std::move(headers)};
  return Intercept(rules, request).value_or(Response()).status;
}

TEST(Reply, AStreamEndsVisiblyInEitherVersionOfHttp) {
  const Sent chunked = Stream(kSeveralChunks, absl::OkStatus());
  EXPECT_EQ(std::ranges::count(chunked.bytes, '~'), kSeveralChunks);
  EXPECT_TRUE(chunked.bytes.ends_with("~\r\n0\r\n\r\n") && chunked.keep_alive);
  const Sent plain = Stream(kSeveralChunks, absl::OkStatus(), false);
  EXPECT_TRUE(plain.bytes.ends_with("\r\n\r\n" + std::string(kSeveralChunks, '~')));
  EXPECT_FALSE(plain.keep_alive);
}

TEST(Reply, AFailedStreamNeverLooksComplete) {
  const Sent early = Stream(1024, absl::NotFoundError("gone"));
  EXPECT_THAT(early.bytes, StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(early.bytes, Not(HasSubstr("attachment")));
  const Sent late = Stream(kSeveralChunks, absl::NotFoundError("gone"));
  EXPECT_FALSE(late.bytes.ends_with("0\r\n\r\n") || late.keep_alive);
}

TEST(Reply, AnExceptionIsAnError) {
  const auto answer = []() -> Response { throw std::runtime_error("broken"); };
  EXPECT_THAT(Reply({}, answer, {}, {}).head, StartsWith("HTTP/1.1 500"));
}

TEST(Reply, AFileNameCannotLeaveItsHeader) {
  EXPECT_THAT(Download("text/csv", "a\"\r\n/é.csv", "").headers["Content-Disposition"],
              EndsWith(R"(filename="a______.csv"; filename*=UTF-8''a%22___%C3%A9.csv)"));
}

TEST(Reply, GzipIsForThoseWhoAccept) {
  const auto accepts = [](const char* value) {
    return AcceptsGzip({.headers = {{"accept-encoding", value}}});
  };
  EXPECT_TRUE(accepts("br, GZIP") && accepts("gzip;q=0.5"));
  EXPECT_FALSE(accepts("") || accepts("identity") || accepts("gzip; q=0.0"));
}

TEST(Reply, WhatIsGzipAlreadyIsNotCompressedAgain) {
  const auto is_compressed = [](const char* type, size_t size) {
    const auto answer = [&] {
      return StreamedDownload(
          type, "a", [&](const BodyWriter& write) { return write(std::string(size, '~')); });
    };
    std::string sent;
    const LastBytes last =
        Reply({.method = "GET", .headers = {{"accept-encoding", "gzip"}}}, answer, {.chunks = true},
              [&](const std::string& bytes) { return !(sent += bytes).empty(); });
    return (sent + last.head).find("Content-Encoding: gzip") != std::string::npos;
  };
  for (const size_t size : {size_t{10'000}, kSeveralChunks}) {
    EXPECT_TRUE(is_compressed("text/plain", size)) << size;
    EXPECT_FALSE(is_compressed("application/gzip", size)) << size;
  }
}

TEST(Access, LoopbackAnswersOnlyToItsOwnNames) {
  const AccessRules rules{.public_hosts = {HostNameIn("https://Prof.example:8443/prefix/")}};
  for (const char* host :
       {"localhost", "LOCALHOST:1", "127.0.0.2:1", "[::1]", "[::1]:1", "prof.example"}) {
    EXPECT_EQ(StatusFor(rules, {{"host", host}}), 200) << host;
  }
  for (const char* host : {"", "localhost.example", "127.0.0.1.example", "a.prof.example", "["}) {
    EXPECT_EQ(StatusFor(rules, {{"host", host}}), 403) << host;
  }
}

TEST(Access, APostMustComeFromTheViewersOwnPage) {
  const AccessRules rules{.public_hosts = {"prof.example"}};
  const auto status = [&](const char* origin, const char* site) {
    return StatusFor(rules,
                     {{"host", "localhost:1"}, {"origin", origin}, {"sec-fetch-site", site}});
  };
  EXPECT_EQ(status("", ""), 200);
  EXPECT_EQ(status("http://localhost:1", ""), 200);
  EXPECT_EQ(status("http://prof.example:8080", ""), 200);
  EXPECT_EQ(status("http://localhost:2", "same-origin"), 200);
  EXPECT_EQ(status("http://localhost:2", ""), 403);
  EXPECT_EQ(status("null", ""), 403);
  EXPECT_EQ(status("https://prof.example", "same-site"), 403);
}

}  // namespace
}  // namespace fleetprof
