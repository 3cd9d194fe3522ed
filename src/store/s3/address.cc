#include "store/s3/address.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/url.h"

namespace fleetprof::s3 {
namespace {

// One label, since a wildcard certificate does not cover a name with dots.
bool IsHostLabel(std::string_view text) {
  return !text.empty() && text.size() <= 63 &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == text.npos;
}

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string_view url) {
  url = Trim(url);
  while (url.ends_with('/')) url.remove_suffix(1);
  const bool has_scheme =
      StartsWithIgnoringCase(url, "http://") || StartsWithIgnoringCase(url, "https://");
  if (!has_scheme || url.find_first_of("@?# ") != url.npos) {
    return absl::InvalidArgumentError(
        "the endpoint URL must look like https://HOST or http://HOST:PORT");
  }
  const std::string_view scheme = url.substr(0, url.find(':'));
  url.remove_prefix(scheme.size() + std::string_view("://").size());
  const std::string_view host = url.substr(0, url.find('/'));
  return Address{ToLower(scheme), ToLower(host), std::string(url.substr(host.size()))};
}

bool IsRegionName(std::string_view text) { return IsHostLabel(text); }

Address AmazonAddress(std::string_view service, std::string_view region) {
  return {.host = fmt::format("{}.{}.amazonaws.com{}", service, region,
                              region.starts_with("cn-") ? ".cn" : "")};
}

Address Addressing::Of(std::string_view bucket, std::string_view key,
                       std::string_view region) const {
  Address address = endpoint ? *endpoint : AmazonAddress("s3", region);
  if (IsHostLabel(bucket) && (endpoint ? style == "virtual" : style != "path")) {
    address.host = fmt::format("{}.{}", bucket, address.host);
  } else {
    address.path += fmt::format("/{}", bucket);
  }
  if (!key.empty() || address.path.empty()) address.path += "/" + PercentEncode(key, "/");
  return address;
}

}  // namespace fleetprof::s3
