// JSON from outside, read without exceptions and without errors that quote it.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fleetprof {

// Whatever is missing, or of another type than the one asked for, reads as absent or empty.
class JsonNode {
 public:
  // Absent unless `text` is valid JSON.
  static JsonNode Parse(std::string_view text);

  JsonNode operator[](const std::string& key) const;

  bool exists() const { return value_ != nullptr; }
  bool IsObject() const;
  bool IsArray() const;
  bool IsTrue() const;

  std::string Text(std::string_view if_empty = {}) const;
  // A whole number that is not negative, also if it is written as a string, as Google's APIs do.
  std::optional<int64_t> Count() const;
  // An RFC 3339 time.
  std::optional<int64_t> UnixNs() const;
  std::vector<JsonNode> Items() const;
  std::vector<std::pair<std::string, std::string>> TextMembers() const;

 private:
  JsonNode Part(const nlohmann::json& part) const;

  std::shared_ptr<const nlohmann::json> value_;
};

// `text` as a JSON string, with its quotes.
std::string JsonQuote(std::string_view text);

}  // namespace fleetprof
