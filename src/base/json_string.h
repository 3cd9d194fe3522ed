#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace fleetprof {

// Appends `text` in quotes, as ToValidUtf8 gives it.
void AppendJsonString(std::string_view text, ByteBuffer& out);

}  // namespace fleetprof
