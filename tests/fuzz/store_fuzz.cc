// The replies of GCS, S3 and their token servers, and the files that hold credentials.
//
// This program defines the two libcurl calls that make a request. So replies come from the input,
// and no socket is opened, whatever URL an input names.
#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdarg>
#include <deque>
#include <mutex>

#include "base/number.h"
#include "harness/fuzzer.h"
#include "store/bucket_store.h"
#include "store/digests.h"
#include "store/gcs/credential_file.h"
#include "store/gcs/gcs_api.h"
#include "store/gzip.h"
#include "store/json_node.h"
#include "store/s3/config.h"
#include "store/s3/local_credentials.h"
#include "store/s3/s3_api.h"
#include "store/s3/sts.h"

namespace fleetprof::test {
namespace {

// Of the input.
constexpr uint32_t kAction = 1, kIsS3 = 2, kReply = 3, kFile = 4;
// Of a reply. Its body is repeated about that often and packed, unless that is 0.
constexpr uint32_t kStatus = 1, kHeader = 2, kBody = 3, kGzipRepeats = 4, kCurlError = 5;
// Also of a reply: it is only for that part of an upload to S3. Parts go at once, so they would
// otherwise take their replies in no set order.
constexpr uint32_t kPartNumber = 6;

std::string Gzipped(std::string_view body, uint64_t repeats) {
  constexpr size_t kPastTheLimit = 2 << 20;
  std::string plain(body);
  for (; repeats > 1 && plain.size() < kPastTheLimit; repeats /= 2) plain += plain;
  return Gzip(Gzip::Effort::kUsual).Compress(plain, true);
}

struct Callback {
  curl_write_callback function = nullptr;
  void* context = nullptr;

  bool Give(std::string bytes) const {
    return bytes.empty() || function(bytes.data(), 1, bytes.size(), context) == bytes.size();
  }
};

thread_local Callback on_header;
thread_local Callback on_body;
thread_local int64_t part_number = 0;  // Of the request that is being made, if it sends a part.
std::mutex replies_mutex;
std::deque<Message> replies;

int64_t PartNumberIn(std::string_view url) {
  constexpr std::string_view kName = "?partNumber=";
  const size_t at = url.find(kName);
  if (at == url.npos) return 0;
  url.remove_prefix(at + kName.size());
  return NumberIn<int64_t>(url.substr(0, url.find('&'))).value_or(0);
}

CURLcode GiveNextReply() {
  const std::lock_guard lock(replies_mutex);
  const auto next = std::ranges::find_if(
      replies, [](Message each) { return each.Int(kPartNumber) == part_number; });
  if (next == replies.end()) return CURLE_COULDNT_CONNECT;
  const Message reply = *next;
  replies.erase(next);
  bool taken = on_header.Give(fmt::format("HTTP/1.1 {} Text\r\n", reply.Int(kStatus) & 1023));
  for (const Message line : reply.Children(kHeader)) {
    taken = taken && on_header.Give(fmt::format("{}\r\n", line.bytes()));
  }
  const std::string_view body = reply.Text(kBody);
  const int64_t repeats = reply.Int(kGzipRepeats);
  taken = taken && on_body.Give(repeats == 0 ? std::string(body) : Gzipped(body, repeats));
  return taken ? static_cast<CURLcode>(reply.Int(kCurlError) & 63) : CURLE_WRITE_ERROR;
}

bool IsS3(Message input) { return input.Int(kIsS3) != 0; }
BucketStore StoreOf(Message input) { return BucketStore(IsS3(input) ? MakeS3Api() : MakeGcsApi()); }
Location ObjectOf(Message input) {
  return *Location::Parse(IsS3(input) ? "s3://b/f/k" : "gs://b/f/k");
}

bool List(Message input) {
  const Location folder = ObjectOf(input).Parent();
  size_t files = 0;
  const absl::Status status = StoreOf(input).List(folder, {".pb"}, [&](const ListPage& page) {
    for (const FileInfo& file : page.files) Require(file.location.IsWithin(folder));
    files += page.files.size();
    return true;
  });
  return status.ok() && files > 0;
}

bool StartsSoundly(const absl::StatusOr<std::unique_ptr<FileReader>>& file) {
  std::string start(4, '\0');
  return file.ok() && (*file)->ReadAt(0, start).ok() && start == "data";
}

bool Read(Message input) { return StartsSoundly(StoreOf(input).Open(ObjectOf(input))); }

bool ReadInPlace(Message input) {
  BucketStore store = StoreOf(input);
  const absl::StatusOr<FileInfo> file = store.Stat(ObjectOf(input));
  return file.ok() && StartsSoundly(store.OpenInPlace(*file));
}

bool Write(Message input) {
  const std::string_view content = "data";
  return StoreOf(input).Create(ObjectOf(input), {&content, 1}).ok();
}

constexpr size_t kPastOneRequest = (8 << 20) + 1;

bool WriteInChunks(Message input) {
  static const std::string content(kPastOneRequest, '\0');
  const std::string_view view = content;
  return StoreOf(input).Create(ObjectOf(input), {&view, 1}).ok();
}

bool Remove(Message input) { return StoreOf(input).Remove(ObjectOf(input)).ok(); }

bool UseGoogleCredentials(Message input) {
  // It could name any file of this machine. Programs that it names are not allowed to run.
  for (JsonNode at = JsonNode::Parse(input.Text(kFile)); at.exists();
       at = at["source_credentials"]) {
    if (at["credential_source"]["file"].exists()) return false;
  }
  return gcs::TokenFromFile(Scratch().Write("key.json", input.Text(kFile)).text()).ok();
}

// Not through the chain of credentials, which would run the profile's credential_process.
bool AssumeRole(Message input) {
  Scratch().Write(".aws/config", input.Text(kFile));
  const absl::StatusOr<s3::Config> config = s3::Config::Load();
  Scratch().Write(".aws/config", "");
  return config.ok() && s3::AssumeRole(*config, config->profile(), {"id", "secret"}, "").ok();
}

bool AskContainerAgent(Message) { return s3::ContainerCredentials().ok(); }
bool AskInstanceService(Message) { return s3::InstanceCredentials(*s3::Config::Load()).ok(); }

constexpr std::array kActions = {List,
                                 Read,
                                 ReadInPlace,
                                 Write,
                                 WriteInChunks,
                                 Remove,
                                 UseGoogleCredentials,
                                 AssumeRole,
                                 AskContainerAgent,
                                 AskInstanceService};

void SetUpClients() {
  for (const char* server :
       {"STORAGE_EMULATOR_HOST", "AWS_ENDPOINT_URL", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT"}) {
    setenv(server, "http://127.0.0.1:9", 1);
  }
  setenv("AWS_ACCESS_KEY_ID", "id", 1);
  setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
  setenv("NO_GCE_CHECK", "true", 1);
  setenv("FLEETPROF_RETRY_SECONDS", "0.000001", 1);
}

std::string Do(bool (*action)(Message), bool is_s3 = false) {
  return Int(kAction, std::ranges::find(kActions, action) - kActions.begin()) + Int(kIsS3, is_s3);
}

std::string Reply(int status, const std::string& body, const std::vector<std::string>& headers = {},
                  int64_t gzip_repeats = 0) {
  std::string reply = Int(kStatus, status) + Sub(kBody, body) + Int(kGzipRepeats, gzip_repeats);
  for (const std::string& header : headers) reply += Sub(kHeader, header);
  return Sub(kReply, reply);
}

std::vector<std::string> GcsSeeds() {
  const auto object = [](size_t size) {
    return fmt::format(
        R"({{"name":"f/k.pb","size":"{}","generation":"7","updated":"2026-01-02T03:04:05.6Z"}})",
        size);
  };
  const std::string stat = Reply(200, object(4));
  const std::string busy = Reply(503, R"({"error":{"message":"Busy."}})", {"Retry-After: 1"});
  return {
      Do(List) + busy + Reply(200, R"({"nextPageToken":"a"})") +
          Reply(200, R"({"items":[)" + object(4) + "]}"),
      Do(Read) + stat +
          Reply(200, "data",
                {"x-goog-hash: crc32c=" + EncodeCrc32c(Crc32c("data")), "x-goog-generation: 7"}),
      Do(Read) + Reply(200, object(Gzipped("data", 9).size())) +
          Reply(200, "data", {"Content-Encoding: gzip"}, 9),
      Do(Read) + stat + Reply(200, "data!", {"x-goog-stored-content-encoding: gzip"}),
      Do(ReadInPlace) + stat + Reply(206, "data", {"Content-Range: bytes 0-3/4"}),
      Do(Write) + Reply(400, "crc32c") + stat,
      Do(WriteInChunks) + Reply(200, "", {"Location: http://127.0.0.1:9/?upload_id=u"}) +
          Reply(308, "", {"Range: bytes=0-8388607"}) + Reply(200, object(kPastOneRequest)),
      Do(Remove) + busy + Reply(204, "")};
}

// Its first completion meets another write, and its second start finds no whole-object checksums.
std::string MultipartSeed() {
  std::string until_completion = Reply(
      200, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>");
  for (const int64_t part : {1, 2}) {
    until_completion +=
        Sub(kReply, Int(kStatus, 200) + Sub(kHeader, "ETag: e") + Int(kPartNumber, part));
  }
  until_completion += Reply(404, "");  // The name is still free.
  return Do(WriteInChunks, true) + Reply(404, "") + until_completion +
         Reply(200, "<Error><Code>ConditionalRequestConflict</Code></Error>") + Reply(204, "") +
         Reply(501, "") + until_completion + Reply(200, "<CompleteMultipartUploadResult/>");
}

std::vector<std::string> S3Seeds() {
  const std::string etag = R"(ETag: "8d777f385d3dfec8815d20f7496026dc")";
  const std::string stat =
      Reply(200, "", {etag, "Content-Length: 4", "Last-Modified: Fri, 02 Jan 2026 03:04:05 GMT"});
  const std::string absent = Reply(404, "");
  const std::string no_conditions =
      Reply(501, "<Error><Code>NotImplemented</Code><Header>If-None-Match</Header></Error>");
  const std::string moved = Reply(301,
                                  "<Error><Code>PermanentRedirect</Code><Message>Go.</"
                                  "Message><Region>eu-west-1</Region></Error>");
  return {Do(List, true) + moved +
              Reply(200,
                    "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>a</"
                    "NextContinuationToken></ListBucketResult>") +
              Reply(200,
                    "<ListBucketResult><EncodingType>url</EncodingType><Contents><Key>f/a%20.pb</"
                    "Key><Size>4</Size><LastModified>2026-01-02T03:04:05.000Z</"
                    "LastModified><ETag>e</ETag></Contents></ListBucketResult>"),
          Do(Read, true) + stat + Reply(200, "data", {etag}),
          Do(ReadInPlace, true) + stat + Reply(206, "data", {etag, "Content-Range: bytes 0-3/4"}),
          Do(Write, true) + absent + Reply(400, "<Error><Code>BadDigest</Code></Error>") +
              Reply(200, ""),
          Do(Write, true) + absent + no_conditions + absent + Reply(200, "") + stat,
          MultipartSeed(),
          Do(Remove, true) + Reply(404, "<Error><Code>NoSuchKey</Code></Error>")};
}

std::vector<std::string> CredentialSeeds() {
  const std::string user =
      R"({"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":"r"})";
  const std::string impersonates =
      R"("service_account_impersonation_url":"http://127.0.0.1:9/a:b")";
  const std::string token = Reply(200, R"({"access_token":"t","expires_in":3600})");
  const std::string borrowed =
      Reply(200, R"({"accessToken":"t","expireTime":"2036-01-02T03:04:05Z"})");
  const std::string keys = Reply(
      200,
      R"({"AccessKeyId":"a","SecretAccessKey":"s","Token":"t","Expiration":"2036-01-02T03:04:05Z"})");
  return {
      Do(UseGoogleCredentials) + Sub(kFile, user) + token,
      Do(UseGoogleCredentials) + token + borrowed +
          Sub(kFile, R"({"type":"impersonated_service_account","delegates":["d"],)" + impersonates +
                         R"(,"source_credentials":)" + user + "}"),
      Do(UseGoogleCredentials) + Reply(200, R"({"t":"subject"})") + token + borrowed +
          Sub(kFile,
              R"({"type":"external_account","audience":"a","subject_token_type":"j",)" +
                  impersonates +
                  R"(,"credential_source":{"url":"http://127.0.0.1:9","headers":{"A":"b c"},)"
                  R"("format":{"type":"json","subject_token_field_name":"t"}}})"),
      Do(AssumeRole) +
          Sub(kFile,
              "\xEF\xBB\xBF[default] # note\r\nrole_arn = 'r'\nservices: s\ns3 =\n  "
              "addressing_style = path\n[services s]\nsts =\n endpoint_url = "
              "http://127.0.0.1:9\n") +
          Reply(400, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>") +
          Reply(200,
                "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>a</"
                "AccessKeyId><SecretAccessKey>s</SecretAccessKey><Expiration>2036-01-02T03:04:05Z</"
                "Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>"),
      Do(AskContainerAgent) + keys,
      Do(AskInstanceService) + Reply(200, "token") + Reply(200, "role\n") + keys};
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const auto& some : {GcsSeeds(), S3Seeds(), CredentialSeeds()}) {
    seeds.insert(seeds.end(), some.begin(), some.end());
  }
  return seeds;
}

bool Try(Message input) {
  static std::once_flag once;
  std::call_once(once, SetUpClients);
  const std::vector<Message> given = input.Children(kReply);
  replies.assign(given.begin(), given.end());
  return Choose(kActions, input.Int(kAction))(input);
}

}  // namespace fleetprof::test

// Under another name in C++, where va_start cannot follow an enumeration.
CURLcode SetCurlOption(CURL*, int option, ...) asm("curl_easy_setopt");
CURLcode SetCurlOption(CURL*, int option, ...) {
  using fleetprof::test::on_body;
  using fleetprof::test::on_header;
  va_list value;
  va_start(value, option);
  if (option == CURLOPT_HEADERFUNCTION) on_header.function = va_arg(value, curl_write_callback);
  if (option == CURLOPT_HEADERDATA) on_header.context = va_arg(value, void*);
  if (option == CURLOPT_WRITEFUNCTION) on_body.function = va_arg(value, curl_write_callback);
  if (option == CURLOPT_WRITEDATA) on_body.context = va_arg(value, void*);
  if (option == CURLOPT_URL) {
    fleetprof::test::part_number = fleetprof::test::PartNumberIn(va_arg(value, const char*));
  }
  va_end(value);
  return CURLE_OK;
}

CURLcode curl_easy_perform(CURL*) { return fleetprof::test::GiveNextReply(); }
