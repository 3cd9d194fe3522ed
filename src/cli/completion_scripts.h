// Tab completion for `fleetprof` and `xprofiler`, made from the commands' declarations.
//
// A flag's value_name says what its value completes to: FILE, DIR and DEST to paths, TABLE to the
// tables' names, "a|b" to those words, and any other to nothing. A positional argument completes to
// such words, or else to paths. Commands with no summary are left out, as they are from the help.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace fleetprof::cli {

// Each script may be sourced, or put in the folder from which its shell loads completions.
std::string BashCompletions(std::span<const Command> commands);
std::string ZshCompletions(std::span<const Command> commands);
std::string FishCompletions(std::span<const Command> commands);

}  // namespace fleetprof::cli
