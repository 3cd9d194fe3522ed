// Protobuf fields as bytes. A message is its fields joined with +.
#pragma once

#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <string>

namespace fleetprof::test {

inline std::string Int(uint32_t field, int64_t value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_int64(field, value);
  return bytes;
}

inline std::string Sub(uint32_t field, const std::string& payload) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(field, payload);
  return bytes;
}

}  // namespace fleetprof::test
