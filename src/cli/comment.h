// What --markdown prints: a comment for a pull request.
#pragma once

#include <string>
#include <vector>

#include "base/problem.h"
#include "table/document.h"

namespace fleetprof::cli {

// GitHub takes 65,536 characters. The rest is for what a script puts around the output.
inline constexpr size_t kCommentBytes = 60'000;
inline constexpr MarkdownRoom kRoomOfSummary = {.bytes = kCommentBytes, .rows = 20};
inline constexpr MarkdownRoom kRoomOfTable = {.bytes = kCommentBytes};

// The problems follow the first passage, since a comment's reader never sees standard error.
std::string CommentOf(Document document, const std::vector<Problem>& problems, MarkdownRoom room);

}  // namespace fleetprof::cli
