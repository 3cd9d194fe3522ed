// Paths and small text files, as people type and save them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

// Expands a leading `~` or `~USER`, which a shell leaves as it is in `--flag=~/x` and in quotes, as
// do Dockerfiles and manifests in a variable. The name of no user stays, as in a shell.
std::string ExpandHome(std::string_view path);

// UTF-8 with no byte order mark, from UTF-8 or from the UTF-16 that Windows PowerShell redirects
// output to. What does not convert is returned as it is.
std::string DecodeText(std::string_view bytes);

// The decoded text of a local file, which may be a pipe, of at most `largest` bytes. An error reads
// "cannot read <name>: <cause>".
absl::StatusOr<std::string> ReadTextFile(std::string_view path, std::string_view name,
                                         size_t largest);
absl::StatusOr<std::string> ReadStandardInput(size_t largest);

}  // namespace fleetprof
