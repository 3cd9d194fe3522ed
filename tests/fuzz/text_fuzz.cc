// What people type, what browsers send, what gcloud and kubectl print, and the small wire formats.

#include <filesystem>

#include "base/size.h"
#include "base/text.h"
#include "base/this_machine.h"
#include "base/time.h"
#include "base/url.h"
#include "capture/advanced_option.h"
#include "capture/client/address.h"
#include "capture/client/wire.h"
#include "capture/collect/framing.h"
#include "capture/hosts_file.h"
#include "capture/reservation.h"
#include "capture/routes/machines.h"
#include "capture/routes/pods.h"
#include "capture/session_folder.h"
#include "deploy/compute/vms.h"
#include "deploy/hosting/vm.h"
#include "deploy/kubernetes/pod_state.h"
#include "deploy/kubernetes/records.h"
#include "harness/fuzzer.h"
#include "harness/profiles.h"
#include "harness/views.h"
#include "import/xla/names.h"
#include "import/xla/profile_options.h"
#include "proto/profiler_service.pb.h"
#include "run/datagram.h"
#include "run/packing.h"
#include "run/ranks.h"
#include "server/access.h"
#include "server/capture_request.h"
#include "server/http/http_reply.h"
#include "server/ip_range.h"
#include "server/shared_captures.h"
#include "server/table_query.h"
#include "server/timeline/replies.h"
#include "store/s3/address.h"
#include "timeline/index.h"

namespace fleetprof::test {
namespace {

using namespace std::literals;

constexpr uint32_t kParser = 1, kText = 2;

bool TryAddresses(std::string_view text) {
  const auto addresses = ParseAddressList(text, kDefaultProfilerPort);
  if (!addresses.ok()) return false;
  for (const Address& each : *addresses)
    Require(Address::Parse(each.ToString(), 1).value() == each);
  for (const std::string& name : HostNames(*addresses)) {
    Require(name.find('/') == name.npos && name[0] != '.');
  }
  return true;
}

bool TryHostsFile(std::string_view bytes) { return ParseHostsFile("hosts", bytes, 1).ok(); }

bool TryLocation(std::string_view text) {
  const absl::StatusOr<Location> location = Location::Parse(text);
  if (!location.ok()) return false;
  Require(location->Child("x").RelativeTo(*location) == "x" &&
          location->IsWithin(location->Parent()));
  if (location->InBucket()) Require(location->WithKey(location->key()) == *location);
  return true;
}

bool TryEndpoint(std::string_view text) {
  const absl::StatusOr<s3::Address> address = s3::Address::Parse(text);
  if (address.ok()) s3::Addressing{*address, "virtual"}.Of("bucket", text, "region");
  return address.ok();
}

bool TryDuration(std::string_view text) {
  const auto duration = ParseDuration(text);
  Require(!duration.ok() || duration->count() >= 0);
  return duration.ok();
}

bool TrySize(std::string_view text) {
  const auto size = ParseSize(text);
  Require(!size.ok() || *size >= 1'000'000);
  return size.ok();
}

bool TryEscapes(std::string_view text) {
  Require(DecodeParameter(PercentEncode(text)) == text &&
          DecodeParameter(text).size() <= text.size());
  const std::string printable = ToPrintable(text);
  Require(ToValidUtf8(printable) == printable && printable.find('\x1b') == printable.npos);
  const std::string_view left = text.substr(0, text.size() / 2);
  const std::string_view right = text.substr(left.size());
  Require(NaturalLess(left, right) + NaturalLess(right, left) == (left != right));
  Require(ParseFrameworkOp(text).name.size() <= text.size());
  return true;
}

bool TryIpRange(std::string_view text) {
  const std::optional<IpRange> range = IpRange::Parse(text);
  if (!range) return false;
  Require(range->Contains(range->first) &&
          IpAddress::Parse(range->first.ToString()).value().bytes == range->first.bytes);
  return true;
}

bool TryAdvancedOption(std::string_view text) { return ParseAdvancedOption(text).ok(); }
bool TrySessionName(std::string_view text) { return CheckSessionName(text).ok(); }
bool TryRecordedOptions(std::string_view bytes) { return ParseProfileOptions(bytes).has_value(); }

// The method, the target, and then a header's name and value in turn, a line each.
bool TryRequest(std::string_view text) {
  const std::vector<std::string_view> lines = Split(text, "\r\n");
  if (lines.size() < 2) return false;
  Request request{.method = std::string(lines[0]), .target = std::string(lines[1])};
  for (size_t i = 3; i < lines.size(); i += 2) request.headers[ToLower(lines[i - 1])] = lines[i];
  AcceptsGzip(request);
  const std::optional<Response> instead =
      Intercept({.token = "a-token-for-the-fuzzer", .public_hosts = {"viewer"}}, request);
  // No text may end the head early, or add a header.
  const std::string head = Frame(request, instead.value_or(Download("a/b", text, "")), {}).head;
  const std::string plain = Frame(request, instead.value_or(Download("a/b", "a", "")), {}).head;
  Require(std::ranges::count(head, '\n') == std::ranges::count(plain, '\n'));
  return !instead;
}

// Parsing looks up names, here in vain, and dials nothing.
bool TryCaptureRequest(std::string_view body) {
  const NameResolver resolve = [](const std::string&) {
    return absl::NotFoundError("no such name");
  };
  return ParseCaptureRequest(body, CapturePolicy::Parse({"loopback"}).value(), resolve).ok();
}

const Session& SoundSession() {
  static const Session session = SessionOf({{GpuProfile(0), GpuProfile(3)}});
  return session;
}

bool TryTableQuery(std::string_view text) {
  static const Table table = SoundSession().table("op_profile").value()->table;
  const Query query(text);
  const absl::StatusOr<Arrangement> arrangement = ArrangementOf(query);
  if (!SelectionOf(query).ok() || !arrangement.ok()) return false;
  const absl::StatusOr<RowOrder> order = Arrange(table, *arrangement);
  const absl::StatusOr<SeriesRequest> series = SeriesRequestOf(query);
  return order.ok() && series.ok() && ThinToSeries(table, order->rows, *series).ok();
}

const Timeline& SoundTimeline() {
  static const auto timeline = SoundSession().timeline();
  return *timeline;
}

bool TryTimelineQuery(std::string_view text) {
  const Query query(text);
  bool all_answered = true;
  for (const auto reply : {DerivedReply, SlicesReply, TotalsReply, PickReply, EventReply,
                           RelatedReply, SearchReply, MatchReply}) {
    all_answered &= reply(SoundTimeline(), query).ok();
  }
  return all_answered;
}

bool TryMachines(std::string_view text) {
  using namespace routes;
  const size_t end = text.find('\n');
  const auto selector = ParseLabelSelector(text.substr(0, end));
  if (!selector.ok()) return false;
  const std::string_view json = text.substr(end + 1);
  deploy::compute::ParseVms(std::string(json)).IgnoreError();
  const bool are_tpus = ParseMachines(json, MachineKind::kTpu, *selector).ok();
  return ParseMachines(json, MachineKind::kVm, *selector).ok() && are_tpus;
}

bool TryClusterObjects(std::string_view json) {
  const std::vector<JsonNode> objects = JsonNode::Parse(json)["items"].Items();
  deploy::kubernetes::ReadRecords(objects);
  for (const JsonNode& object : objects) deploy::kubernetes::ReadPodState(object);
  return routes::ParsePods(json).ok();
}

bool TryVmReport(std::string_view text) { return !hosting::ParseVmReport(text).url.empty(); }

// Where the network cuts a message must change nothing.
bool TryProfileResponse(std::string_view bytes) {
  SharedBytes cut;
  for (size_t at = 0; at < bytes.size(); at += 3) cut.parts.push_back(bytes.substr(at, 3));
  const absl::StatusOr<ProfileReply> whole = DecodeProfileResponse({.parts = {bytes}});
  const absl::StatusOr<ProfileReply> in_parts = DecodeProfileResponse(cut);
  Require(whole.ok() == in_parts.ok());
  Require(!whole.ok() || whole->xspace.ToString() == in_parts->xspace.ToString());
  if (whole.ok() && whole->pytorch) {
    for (const RankTrace& rank : whole->pytorch->ranks) {
      Require(rank.name.find('/') == rank.name.npos && rank.name[0] != '.');
      Require(rank.json_gz.size() > 0 || !rank.problem.ok());
    }
  }
  return HasWholeFraming(MemorySource(cut.parts)).value() && whole.ok();
}

bool TryKinetoDatagram(std::string_view bytes) {
  const absl::StatusOr<run::KinetoMessage> message = run::ParseDatagram(bytes);
  if (!message.ok()) return false;
  Require(message->pids.empty() == (message->type == run::KinetoMessage::Type::kGpuContext));
  return true;
}

bool TryRankVariables(std::string_view environment) {
  const run::TorchProcess process{{2, 1}, run::RankVariablesIn(environment)};
  const std::vector<run::ChosenRank> ranks = run::ChooseRanks({&process, 1}, {});
  for (const auto& [index, place] : ranks) {
    Require(!place || (place->rank >= 0 && place->rank < place->world_size));
  }
  return ranks.at(0).place.has_value();
}

bool TryKinetoTraceEnds(std::string_view json) {
  return run::PackTrace(MemorySource({&json, 1}), run::Place{0, 1}, "host").ok();
}

// The name and the text, up to the process id, of a reservation that this process makes.
std::pair<std::string, std::string> OwnReservation() {
  const Location folder = Scratch().location().Child("held");
  Require(HoldFolder(folder).ok());
  const std::string name = std::filesystem::directory_iterator(folder.text())->path().filename();
  const std::string text = ReadFile(folder.Child(name));
  return {name, text.substr(0, text.rfind(' ') + 1)};
}

// A leading "@" stands for that text, which differs from machine to machine.
bool TryReservation(std::string_view text) {
  static const auto own = OwnReservation();
  std::string content(text);
  if (content.starts_with('@')) content.replace(0, 1, own.second);
  const Location file = Scratch().Write("sessions/a/" + own.first, content);
  ReleaseAbandonedFolders(file.Parent().Parent());
  const bool released = !std::filesystem::exists(file.text());
  Require(!released || content.starts_with(own.second));
  return released || BootId().empty();
}

bool TrySharedCapture(std::string_view json) {
  Scratch().Write("logs/.fleetprof/captures/0a/state.json", json);
  const auto state = ReadSharedCapture(Scratch().location().Child("logs"), "0a");
  Require(!state.ok() || JsonNode::Parse(*state).IsObject());
  return state.ok();
}

struct Parser {
  bool (*attempt)(std::string_view);
  std::vector<std::string> seeds;
};

const std::vector<Parser>& Parsers() {
  static const std::vector<Parser> parsers = {
      {TryAddresses, {"grpc://Worker-1:9012, 10.0.0.1;[fe80::1%eth0]:1 ::1"}},
      {TryHostsFile,
       {"\xef\xbb\xbf# hosts\r\na slots=8\n\n'b:1', c\n", "\xff\xfew\0:\0\x31\0\n\0"s}},
      {TryLocation, {"GS://bucket/a//b/", "s3://b", "file:///a/./b", "~/logs/"}},
      {TryEndpoint, {"https://minio.example:9000/base/", "http://[::1]:9"}},
      {TryDuration, {"2000", " 1.5 MIN"}},
      {TrySize, {"2G", "1.5 GiB"}},
      {TryEscapes,
       {"worker10 a%2Fb+é\xff\x1b", "jit(f)/transpose(jvp(a))/add_1:", "Iterator::Map"}},
      {TryIpRange, {"10.0.0.0/8", "fc00::/7", "::ffff:1.2.3.4/120"}},
      {TryAdvancedOption, {"a = 12", "b='true'"}},
      {TrySessionName, {"run 1"}},
      {TryRecordedOptions, {Int(2, 3) + Sub(12, Sub(1, "mode") + Sub(2, Sub(1, "all")))}},
      {TryRequest,
       {"POST\n/api/x?a=%20\nHost\n[::1]:80\nOrigin\nhttps://viewer\nAccept-Encoding\ngzip;q=0.5\n"
        "Cookie\na=b; c\nAuthorization\nBearer a-token-for-the-fuzzer"}},
      {TryCaptureRequest,
       {R"({"hosts":"127.0.0.1:9","duration_ms":5,"retries":1,"session_id":"s"})"}},
      {TryTableQuery,
       {"hosts=a,b&steps=1-2&depth=3&filter=depth>0+%22u%22&sort=-depth&unfold=first&toggle=0,1"
        "&x=depth&y=depth&by=kind&width=10&from=0&to=5"}},
      {TryTimelineQuery,
       {"hosts=0,1&start=0&end=5e7&width=100&rows=0:0;1:0-0&tracks=0-2,4&search=%22train%22"
        "&direction=previous&host=1&from=5&track=1&at=" +
        SoundTimeline().index->FindTrack(1)->AddressOf(0) + ".0"}},
      {TryMachines,
       {"job=a,!old,x!=y\n"
        R"([{"name":"p/m","zone":"z/us-a","status":"RUNNING","state":"READY","labels":{"job":"a"},)"
        R"("metadata":{"items":[{"key":"xprofiler_log_directory","value":"gs://b/"}]},)"
        R"("networkInterfaces":[{"networkIP":"10.0.0.1"}],"networkEndpoints":[{"ipAddress":"i"}]}])"}},
      {TryClusterObjects,
       {R"({"items":[{"kind":"Pod","metadata":{"name":"a","labels":{"app":"xprofiler"}},"status":)"
        R"({"phase":"Running","podIP":"i","conditions":[{"type":"Ready","status":"True"}],)"
        R"("containerStatuses":[{"name":"fleetprof","state":{"terminated":{"exitCode":1}}}]}}]})"}},
      {TryReservation, {"@9999999\n"}},
      {TrySharedCapture,
       {R"({"format":1,"written_unix_ms":1,"capture":{"done":false,"hosts":[{"done":true},{}]}})"}},
      {TryVmReport, {"ready https://host"}},
      {TryProfileResponse,
       {Int(proto::ProfileResponse::kEmptyTraceFieldNumber, 1) +
            Sub(proto::ProfileResponse::kXspaceFieldNumber, Sub(1, "a plane")),
        Sub(proto::ProfileResponse::kRankReportFieldNumber,
            Sub(1, Int(1, 1) + Sub(2, "host_7")) + Int(2, 5) + Int(3, 6)) +
            Sub(proto::ProfileResponse::kRankTracesFieldNumber, "a trace")}},
      {TryKinetoDatagram,
       {run::PollReply("\2\0\0\0\2\0\0\0job's id\7\0\0\0\1\0\0\0"sv), run::GpuContextReply()}},
      {TryRankVariables, {"RANK=5\0WORLD_SIZE=8\0LOCAL_RANK=1\0LOCAL_WORLD_SIZE=4\0"s}},
      {TryKinetoTraceEnds,
       {R"({"baseTimeNanoseconds": 5, "traceEvents": [{"cat": "Trace"}, {"name": "Record Window End",)"
        R"("ts": 1.5}], "distributedInfo": {"rank": 1}})"}}};
  return parsers;
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (int64_t i = 0; i < std::ssize(Parsers()); ++i) {
    for (const std::string& text : Parsers()[i].seeds)
      seeds.push_back(Int(kParser, i) + Sub(kText, text));
  }
  return seeds;
}

bool Try(Message input) {
  // A copy with nothing after it, so that reading past its end is noticed.
  const std::string_view field = input.Text(kText);
  const std::vector<char> text(field.begin(), field.end());
  return Choose(Parsers(), input.Int(kParser)).attempt({text.data(), text.size()});
}

}  // namespace fleetprof::test
