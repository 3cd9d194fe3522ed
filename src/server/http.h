// Requests and replies, free of any transport.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

struct Request {
  std::string method;
  std::string target;  // The path and query, as sent.
  std::string host;
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
};

// A query string's parameters. Errors are INVALID_ARGUMENT, and name the parameter.
class Query {
 public:
  explicit Query(std::string_view text);

  absl::StatusOr<std::string> Text(const std::string& name) const;
  absl::StatusOr<double> Number(const std::string& name) const;
  absl::StatusOr<uint32_t> Index(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

absl::StatusOr<uint32_t> ParseIndex(std::string_view text, std::string_view parameter);

}  // namespace fleetprof
