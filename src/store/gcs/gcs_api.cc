#include "store/gcs/gcs_api.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "store/digests.h"
#include "store/gcs/client.h"
#include "store/gcs/upload.h"

namespace fleetprof {
namespace gcs {
namespace {

constexpr std::string_view kObjectFields = "name,size,generation,updated";

// Matches at least the names that end in one of `suffixes`: for each of their first characters,
// any that one of them has there.
std::string GlobFor(const Suffixes& suffixes) {
  std::string glob = "**";
  for (size_t at = 0;; ++at) {
    std::set<char> choices;
    for (const std::string_view suffix : suffixes) {
      const char c = at < suffix.size() ? suffix[at] : '*';
      if (c != '.' && !absl::ascii_isalnum(c)) return glob + "*";
      choices.insert({absl::ascii_tolower(c), absl::ascii_toupper(c)});
    }
    const std::string any(choices.begin(), choices.end());
    glob += any.size() == 1 ? any : "[" + any + "]";
  }
}

// `about` is any location in the object's bucket.
absl::StatusOr<FileInfo> ParseObject(const Location& about, const JsonNode& object) {
  const std::string name = object["name"].Text();
  const std::optional<int64_t> size = object["size"].Count();
  const std::optional<int64_t> generation = object["generation"].Count();
  // Servers that leave out zero values give no size for an empty object.
  if (name.empty() || !generation || (!size && object["size"].exists())) {
    return MalformedReplyError(about);
  }
  return FileInfo{.location = about.WithKey(name),
                  .size = static_cast<uint64_t>(size.value_or(0)),
                  .modified_unix_ns = object["updated"].UnixNs().value_or(0),
                  .version = std::to_string(*generation)};
}

ReadResult DescribeDownload(const HttpResponse& response) {
  ReadResult result{.whole = response.status == 200,
                    .gzip = ToLower(response.Header("content-encoding")) == "gzip"};
  result.transcoded =
      !result.gzip && ToLower(response.Header("x-goog-stored-content-encoding")) == "gzip";
  const std::string hashes = response.Header("x-goog-hash");
  for (const std::string_view hash : Split(hashes, ", ")) {
    const std::string_view value = hash.substr(hash.find('=') + 1);
    if (hash.starts_with("crc32c=")) result.crc32c = DecodeCrc32c(value);
    if (hash.starts_with("md5=") && !value.empty()) result.md5 = FromBase64(value);
  }
  return result;
}

class GcsApi final : public BucketApi {
 public:
  std::string Endpoint() const override { return client_.endpoint(); }

  absl::StatusOr<std::string> Identity() override { return client_.Identity(); }

  absl::StatusOr<FileInfo> Stat(const Location& object) override {
    FP_ASSIGN_OR_RETURN(const JsonNode metadata, client_.Metadata(object, kObjectFields));
    return ParseObject(object, metadata);
  }

  absl::StatusOr<ObjectPage> List(const Location& folder, const Suffixes& suffixes,
                                  const std::string& token) override {
    Parameters query = {{"fields", fmt::format("nextPageToken,items({})", kObjectFields)},
                        {"maxResults", "1000"}};
    if (!folder.key().empty()) query.emplace_back("prefix", fmt::format("{}/", folder.key()));
    if (!suffixes.empty()) query.emplace_back("matchGlob", GlobFor(suffixes));
    if (!token.empty()) query.emplace_back("pageToken", token);
    FP_ASSIGN_OR_RETURN(const Reply reply,
                        client_.Send(folder, {.url = client_.ListUrl(folder, std::move(query))}));
    if (!reply.http.ok()) return client_.Refusal(folder, Action::kList, reply);

    const JsonNode listing = JsonNode::Parse(reply.http.body);
    const JsonNode items = listing["items"];
    if (!listing.IsObject() || (items.exists() && !items.IsArray())) {
      return MalformedReplyError(folder);
    }
    ObjectPage page{.next_token = listing["nextPageToken"].Text()};
    for (const JsonNode& item : items.Items()) {
      FP_ASSIGN_OR_RETURN(page.objects.emplace_back(), ParseObject(folder, item));
    }
    return page;
  }

  absl::StatusOr<ReadResult> Read(const FileInfo& object, std::optional<ByteRange> range,
                                  const BodySink& sink) override {
    const Location& location = object.location;
    // A generation's bytes never change, so no cache can hold a stale copy of this URL. Accepting
    // gzip gets the bytes as they are stored, which ranges and checksums refer to.
    HttpRequest request{
        .url = client_.ObjectUrl(location, {{"alt", "media"}, {"generation", object.version}}),
        .headers = {{"Accept-Encoding", "gzip"}},
        .sink = sink};
    if (range) {
      request.headers.emplace_back(
          "Range", fmt::format("bytes={}-{}", range->offset, range->offset + range->length - 1));
    }
    FP_ASSIGN_OR_RETURN(const Reply reply, client_.Send(location, request));
    const std::string generation = reply.http.Header("x-goog-generation");
    if (reply.http.status == 404 || (!generation.empty() && generation != object.version)) {
      return absl::AbortedError(location.text() + " was replaced or deleted while it was read");
    }
    if (!reply.http.ok()) return client_.Refusal(location, Action::kRead, reply);
    return DescribeDownload(reply.http);
  }

  absl::Status Write(const Location& object, const ByteSource& content,
                     IfExists if_exists) override {
    return Upload(client_, object, content, if_exists);
  }

  absl::Status Remove(const Location& object) override {
    FP_ASSIGN_OR_RETURN(
        const Reply reply,
        client_.Send(object, {.method = "DELETE", .url = client_.ObjectUrl(object, {})}));
    if (reply.http.ok() || reply.http.status == 404) return absl::OkStatus();
    return client_.Refusal(object, Action::kDelete, reply);
  }

 private:
  Client client_;
};

}  // namespace
}  // namespace gcs

std::unique_ptr<BucketApi> MakeGcsApi() { return std::make_unique<gcs::GcsApi>(); }

}  // namespace fleetprof
