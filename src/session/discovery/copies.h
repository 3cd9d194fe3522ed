// A download or a file manager leaves `w1 (1).xplane.pb` beside `w1.xplane.pb`. That is one host.
#pragma once

#include "session/discovery/file_facts.h"

namespace fleetprof {

// As "w1 copy" and "Copy of w1" are made from "w1", and "w10" is not.
bool IsMadeFrom(std::string_view name, std::string_view original);

Problem CopyWarning(std::string_view copy, std::string_view original);

// Turns each file of `folder` that is a copy of another into a warning. Only files of equal size
// are read, and not those that are named as two hosts of one series, such as w1 and w2.
void DropCopies(ListedSession& folder, FileFacts& facts, FileFacts::Reading reading);

}  // namespace fleetprof
