#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fleetprof::test {

// Changes one field of a protobuf message, at any depth and with no schema, and sets the lengths
// around it right. An input with no field, and now and then another, gives way to one of `seeds`.
std::string Mutate(std::string_view input, std::span<const std::string> seeds, unsigned chance);

}  // namespace fleetprof::test
