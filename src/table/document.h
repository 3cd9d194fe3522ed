// Sentences and tables for a reader, put together once and rendered for a terminal or as Markdown.
// Any of the text may come from a trace: both forms make it printable, and neither interprets it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/table.h"

namespace fleetprof {

struct Fact {
  std::string title;  // Empty if it goes on from the fact before.
  std::string text;
};

// Its parts are shown in this order, and each may be absent.
struct Passage {
  std::string headline;
  std::vector<Fact> facts;
  size_t title_width = 0;  // The column at which the facts' texts begin, on a terminal.
  std::optional<Table> table;
  TableColumn::Rank lowest = TableColumn::kMain;  // Of the table's columns that are shown.
  std::vector<std::string> sentences;
};

using Document = std::vector<Passage>;

// A blank line parts the passages that have something to show.
std::string ToText(const Document& document);

// What is left out to keep within it is counted in the output, which the bytes include.
struct MarkdownRoom {
  size_t bytes = SIZE_MAX;  // At least 2,000 for each part of a passage.
  size_t rows = SIZE_MAX;   // Of each table or list.
};

// GitHub's dialect. A word that it could take for markup, a link, a mention, an emoji or a formula
// is set as code. A text of over 1,000 bytes loses its middle.
std::string ToMarkdown(const Document& document, MarkdownRoom room = {});

}  // namespace fleetprof
