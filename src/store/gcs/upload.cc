#include "store/gcs/upload.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "store/bucket_errors.h"
#include "store/digests.h"

namespace fleetprof::gcs {
namespace {

constexpr uint64_t kLargestSingleRequest = 8 << 20;
constexpr uint64_t kChunkSize = 16 << 20;  // Must be a multiple of 256 KiB.
constexpr int kMostStarts = 4;
constexpr int kResumeIncomplete = 308;
// The custom metadata by which an upload knows its own object.
constexpr const char* kUploadIdKey = "fleetprof-upload";

// How many bytes a 308 reply says that the server holds.
std::optional<uint64_t> BytesKept(const HttpResponse& response) {
  constexpr std::string_view kStart = "bytes=0-";
  const std::string range = response.Header("range");
  if (range.empty()) return 0;
  uint64_t last = 0;
  if (!range.starts_with(kStart) || !absl::SimpleAtoi(range.substr(kStart.size()), &last)) {
    return std::nullopt;
  }
  return last + 1;
}

// The part of a session's URI that lets anyone write to it.
std::string SecretOf(const std::string& session) {
  constexpr std::string_view kName = "upload_id=";
  const size_t name = session.find(kName);
  if (name == std::string::npos) return session;
  const std::string rest = session.substr(name + kName.size());
  return rest.substr(0, rest.find('&'));
}

class Uploader {
 public:
  Uploader(Client& client, const Location& object, const ByteSource& content, IfExists if_exists)
      : client_(client), object_(object), content_(content), if_exists_(if_exists) {}

  absl::Status Run() {
    FP_ASSIGN_OR_RETURN(crc32c_, Crc32cOf(content_));
    for (int starts = 1;; ++starts) {
      start_over_ = false;
      absl::Status status = content_.size() <= kLargestSingleRequest ? SendWhole() : SendInChunks();
      if (!start_over_ || starts == kMostStarts) return status;
    }
  }

 private:
  std::string Url(const std::string& upload_type) const {
    Parameters query = {{"uploadType", upload_type}};
    if (if_exists_ == IfExists::kFail) query.emplace_back("ifGenerationMatch", "0");
    return client_.UploadUrl(object_, std::move(query));
  }

  std::string Metadata() const {
    return fmt::format(
        R"({{"contentType":"application/octet-stream","crc32c":"{}","metadata":{{"{}":"{}"}}}})",
        EncodeCrc32c(crc32c_), kUploadIdKey, id_);
  }

  // The source is checked before its last bytes leave, since they complete the object.
  absl::Status AppendContent(uint64_t offset, uint64_t length, std::string& body) const {
    body.resize(body.size() + length);
    FP_RETURN_IF_ERROR(content_.ReadAt(offset, std::span(body).last(length)));
    return offset + length == content_.size() ? content_.CheckUnchanged() : absl::OkStatus();
  }

  absl::StatusOr<Reply> Post(const std::string& upload_type, const std::string& content_type,
                             std::string_view body) {
    return client_.Send(object_, {.method = "POST",
                                  .url = Url(upload_type),
                                  .headers = {{"Content-Type", content_type}},
                                  .body = body});
  }

  absl::Status SendWhole() {
    const std::string boundary = RandomId();
    std::string body = fmt::format(
        "--{0}\r\nContent-Type: application/json\r\n\r\n{1}\r\n"
        "--{0}\r\nContent-Type: application/octet-stream\r\n\r\n",
        boundary, Metadata());
    FP_RETURN_IF_ERROR(AppendContent(0, content_.size(), body));
    body += fmt::format("\r\n--{}--\r\n", boundary);
    FP_ASSIGN_OR_RETURN(const Reply reply,
                        Post("multipart", "multipart/related; boundary=" + boundary, body));
    may_be_stored_ = may_be_stored_ || reply.repeated;
    return Conclude(reply);
  }

  absl::Status SendInChunks() {
    FP_ASSIGN_OR_RETURN(Reply reply, Post("resumable", "application/json", Metadata()));
    if (!reply.http.ok()) return Conclude(reply);
    const std::string session = reply.http.Header("location");
    if (session.empty()) return MalformedReplyError(object_);
    // fake-gcs-server takes a status query for the end of the upload, and stores half a file. It
    // shows itself by describing the object in this reply, where the service has no body.
    const bool can_resume = !JsonNode::Parse(reply.http.body)["name"].exists();

    absl::StatusOr<HttpResponse> last = FeedSession(session, can_resume);
    if (!last.ok()) {
      SendOnce({.method = "DELETE", .url = session}).IgnoreError();
      return last.status();
    }
    if (last->status == 404 || last->status == 410) {
      return StartOver(UnreachableError(object_, "the server keeps losing the upload"));
    }
    reply.http = *std::move(last);
    return Conclude(reply, SecretOf(session));
  }

  // Returns the first reply that does not ask for more. The session's URI is its own credential,
  // so no token goes to it.
  absl::StatusOr<HttpResponse> FeedSession(const std::string& session, bool can_resume) {
    const uint64_t size = content_.size();
    uint64_t offset = 0;
    uint64_t most_sent = 0;
    uint64_t most_kept = 0;
    bool offset_is_known = true;
    std::string chunk;
    for (Backoff backoff;;) {
      // A request with no bytes asks how far the server got.
      const uint64_t length = offset_is_known ? std::min(kChunkSize, size - offset) : 0;
      chunk.clear();
      if (length > 0) FP_RETURN_IF_ERROR(AppendContent(offset, length, chunk));
      most_sent = std::max(most_sent, offset + length);
      const std::string range =
          length == 0 ? "*" : fmt::format("{}-{}", offset, offset + length - 1);
      absl::StatusOr<HttpResponse> result =
          SendOnce({.method = "PUT",
                    .url = session,
                    .headers = {{"Content-Range", fmt::format("bytes {}/{}", range, size)}},
                    .body = chunk});

      if (IsTransient(result)) {
        may_be_stored_ = may_be_stored_ || most_sent == size;
        offset_is_known = false;
        if (backoff.WaitAfter(result)) {
          if (can_resume) continue;
          start_over_ = true;
        }
      }
      if (!result.ok()) return NoReplyError(object_, result.status());
      if (result->status != kResumeIncomplete) return result;

      const std::optional<uint64_t> kept = BytesKept(*result);
      if (!kept || *kept > most_sent) return MalformedReplyError(object_);
      if (*kept > most_kept) {
        most_kept = *kept;
        backoff = {};
      } else if (offset_is_known && !backoff.WaitAfter(result)) {
        return UnreachableError(object_, "the server takes no more of the upload");
      }
      offset = *kept;
      offset_is_known = true;
    }
  }

  absl::Status Conclude(const Reply& reply, const std::string& secret = {}) {
    if (reply.http.ok()) return CheckStored(JsonNode::Parse(reply.http.body));
    if (reply.http.status == 412 && if_exists_ == IfExists::kFail) return ExplainConflict();
    if (reply.http.status == 400 && ContainsIgnoringCase(reply.http.body, "crc32c")) {
      return StartOver(CorruptedError());
    }
    return client_.Refusal(object_, Action::kWrite, reply, secret);
  }

  // The service refuses a wrong checksum, but emulators do not always.
  absl::Status CheckStored(const JsonNode& stored) {
    const std::optional<int64_t> generation = stored["generation"].Count();
    const std::optional<int64_t> size = stored["size"].Count();
    if (!generation) return MalformedReplyError(object_);
    if (static_cast<uint64_t>(size.value_or(0)) == content_.size() &&
        DecodeCrc32c(stored["crc32c"].Text()).value_or(crc32c_) == crc32c_) {
      return absl::OkStatus();
    }
    const std::string url =
        client_.ObjectUrl(object_, {{"generation", std::to_string(*generation)}});
    const absl::StatusOr<Reply> removal = client_.Send(object_, {.method = "DELETE", .url = url});
    if (removal.ok() && (removal->http.ok() || removal->http.status == 404)) {
      return StartOver(CorruptedError());
    }
    return absl::DataLossError(object_.text() + " was stored corrupted, and cannot be removed");
  }

  // The object in the way is this upload's own if an attempt succeeded and its reply was lost. That
  // can go unseen, since libcurl repeats a request by itself when a reused connection closes.
  absl::Status ExplainConflict() {
    absl::Status exists = AlreadyExistsError(object_);
    const absl::StatusOr<JsonNode> there =
        client_.Metadata(object_, "size,generation,crc32c,metadata");
    if (there.ok()) {
      return (*there)["metadata"][kUploadIdKey].Text() == id_ ? CheckStored(*there) : exists;
    }
    if (absl::IsNotFound(there.status())) return StartOver(exists);
    if (!may_be_stored_) return exists;
    return WithContext(fmt::format("cannot tell whether {} was stored", object_.text()),
                       there.status());
  }

  absl::Status CorruptedError() const {
    return absl::DataLossError(
        fmt::format("{} keeps arriving corrupted at the server: its CRC32C checksum does not match",
                    object_.text()));
  }

  // `status` is the result if there is no start left.
  absl::Status StartOver(absl::Status status) {
    start_over_ = true;
    return status;
  }

  Client& client_;
  const Location& object_;
  const ByteSource& content_;
  const IfExists if_exists_;
  const std::string id_ = RandomId();
  uint32_t crc32c_ = 0;
  bool may_be_stored_ = false;
  bool start_over_ = false;
};

}  // namespace

absl::Status Upload(Client& client, const Location& object, const ByteSource& content,
                    IfExists if_exists) {
  return Uploader(client, object, content, if_exists).Run();
}

}  // namespace fleetprof::gcs
