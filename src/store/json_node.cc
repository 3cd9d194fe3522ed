#include "store/json_node.h"
#include "store/json_depth.h"

#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include <nlohmann/json.hpp>

namespace fleetprof {

using nlohmann::json;

JsonNode JsonNode::Parse(std::string_view text) {
  if (!CheckJsonDepth("it", text).ok()) return {};
  auto document = std::make_shared<json>(json::parse(text, nullptr, /*allow_exceptions=*/false));
  JsonNode parsed;
  if (!document->is_discarded()) parsed.value_ = std::move(document);
  return parsed;
}

JsonNode JsonNode::Part(const json& part) const {
  JsonNode result;
  if (!part.is_null()) result.value_ = {value_, &part};
  return result;
}

JsonNode JsonNode::operator[](const std::string& key) const {
  if (!IsObject()) return {};
  const auto found = value_->find(key);
  return found == value_->end() ? JsonNode() : Part(*found);
}

bool JsonNode::IsObject() const { return value_ && value_->is_object(); }
bool JsonNode::IsArray() const { return value_ && value_->is_array(); }
bool JsonNode::IsTrue() const { return value_ && value_->is_boolean() && value_->get<bool>(); }

std::string JsonNode::Text(std::string_view if_empty) const {
  const auto* text = value_ ? value_->get_ptr<const std::string*>() : nullptr;
  return text != nullptr && !text->empty() ? *text : std::string(if_empty);
}

std::optional<int64_t> JsonNode::Count() const {
  int64_t count = -1;
  if (value_ && value_->is_number_integer()) {
    count = value_->get<int64_t>();
  } else if (!absl::SimpleAtoi(Text(), &count)) {
    return std::nullopt;
  }
  return count < 0 ? std::nullopt : std::optional(count);
}

std::optional<int64_t> JsonNode::UnixNs() const {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, Text(), &time, nullptr)) return std::nullopt;
  return absl::ToUnixNanos(time);
}

std::vector<JsonNode> JsonNode::Items() const {
  std::vector<JsonNode> items;
  if (!IsArray()) return items;
  for (const json& item : *value_) items.push_back(Part(item));
  return items;
}

std::vector<std::pair<std::string, std::string>> JsonNode::TextMembers() const {
  std::vector<std::pair<std::string, std::string>> members;
  if (!IsObject()) return members;
  for (const auto& [key, member] : value_->get_ref<const json::object_t&>()) {
    members.emplace_back(key, Part(member).Text());
  }
  return members;
}

std::string JsonQuote(std::string_view text) {
  return json(std::string(text)).dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace fleetprof
