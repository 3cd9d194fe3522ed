#pragma once

#include <vector>

#include "cli/command.h"

namespace fleetprof::cli {

// `commands` is read when the command runs, so it may come to hold this one too.
Command CompletionsCommand(const std::vector<Command>* commands);

}  // namespace fleetprof::cli
