#include "capture/host_json.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace fleetprof {
namespace {

nlohmann::ordered_json RankAsJson(const RankOutcome& rank) {
  nlohmann::ordered_json json = {
      {"name", rank.name}, {"file", nullptr}, {"bytes", nullptr}, {"message", nullptr}};
  if (rank.file) json.update({{"file", ToValidUtf8(rank.file->text())}, {"bytes", rank.bytes}});
  if (!rank.problem.ok()) json["message"] = ToValidUtf8(MessageOf(rank.problem));
  return json;
}

}  // namespace

nlohmann::ordered_json HostAsJson(const HostOutcome& host, SettingNames names) {
  nlohmann::ordered_json json = {{"name", host.name},  {"address", host.address.ToString()},
                                 {"status", "stored"}, {"file", nullptr},
                                 {"bytes", nullptr},   {"message", nullptr},
                                 {"remedy", nullptr},  {"ranks", nullptr}};
  for (const RankOutcome& rank : host.ranks) json["ranks"].push_back(RankAsJson(rank));
  if (host.stored_bytes.ok()) {
    if (host.ranks.empty()) json["file"] = ToValidUtf8(host.file.text());
    json["bytes"] = *host.stored_bytes;
  }
  const absl::Status problem = host.Problem();
  if (problem.ok()) return json;
  const HostFailure failure = FailureOf(problem);
  json["status"] = NameOf(failure);
  json["message"] = ToValidUtf8(MessageOf(problem));
  if (const std::string_view remedy = RemedyFor(failure, names); !remedy.empty()) {
    json["remedy"] = remedy;
  }
  return json;
}

}  // namespace fleetprof
