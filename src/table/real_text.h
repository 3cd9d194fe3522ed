#pragma once

#include "base/byte_buffer.h"

namespace fleetprof {

// Appends a finite number as printf's %.13g does, but 0 for -0.
void AppendRounded(double number, ByteBuffer& out);

}  // namespace fleetprof
