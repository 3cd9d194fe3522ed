#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.h"
#include "table/cell_text.h"
#include "table/document.h"

namespace fleetprof {
namespace {

// GitHub finds mentions, issue numbers, addresses and formulas in the text that its parser gives,
// where a backslash has already gone. Only code is left alone.
bool NeedsCodeSpan(std::string_view word) {
  constexpr std::string_view kMarkup = "\\`*_~[]<>&|#@$:";
  return word.find_first_of(kMarkup) != word.npos || ContainsIgnoringCase(word, "www") ||
         ContainsIgnoringCase(word, "gh-");
}

std::string CodeSpan(std::string_view text) {
  // The fence is the shortest run of backticks that the text lacks, since parsers limit its length.
  std::set<size_t> runs;
  for (size_t at = text.find('`'); at != text.npos; at = text.find('`', at)) {
    const size_t end = std::min(text.find_first_not_of('`', at), text.size());
    runs.insert(end - at);
    at = end;
  }
  std::string fence = "`";
  while (runs.contains(fence.size())) fence += '`';
  const bool is_padded = text.starts_with('`') || text.ends_with('`');
  return fmt::format("{0}{1}{2}{1}{0}", fence, is_padded ? " " : "", text);
}

// A sentence's own punctuation stays outside the code, where it means nothing.
std::string InertWord(std::string_view word) {
  const size_t begin = word.starts_with('(') && !Contains(word.substr(1), "(") ? 1 : 0;
  const std::string_view ends = Contains(word.substr(begin), "(") ? ".,;:" : ".,;:)";
  const size_t end = std::max(word.find_last_not_of(ends) + 1, begin);
  const std::string_view core = word.substr(begin, end - begin);
  if (!NeedsCodeSpan(core)) return std::string(word);
  return fmt::format("{}{}{}", word.substr(0, begin), CodeSpan(core), word.substr(end));
}

// For the inside of a line.
std::string InertText(std::string_view text) {
  constexpr size_t kKeptOfEachEnd = 498;
  const std::string printable = Abridged(ToPrintable(text), kKeptOfEachEnd);
  std::string inert;
  for (const std::string_view word : Split(printable, " "))
    inert += (inert.empty() ? "" : " ") + InertWord(word);
  return inert;
}

// For the start of a paragraph, where "-", "+" or "1." would begin a list or a rule.
std::string InertParagraph(std::string_view text) {
  std::string inert = InertText(text);
  const size_t mark = inert.find_first_not_of("0123456789");
  if (mark == inert.npos) return inert;
  const std::string_view word = std::string_view(inert).substr(mark, inert.find(' ') - mark);
  const bool is_marker =
      mark > 0 ? word == "." || word == ")" : word.find_first_not_of("+-") == word.npos;
  return is_marker ? inert.insert(mark, "\\") : inert;
}

// A table is split at its bars before code is looked for.
std::string InertCell(std::string_view text) {
  std::string cell;
  for (const char c : InertText(text)) {
    if (c == '|') cell += '\\';
    cell += c;
  }
  return cell;
}

// A heading, a list or a table, whose last lines can be left out.
struct MarkdownBlock {
  std::string head;
  size_t count = 0;
  std::function<std::string(size_t index)> line;
  std::string_view noun = "line";
};

MarkdownBlock TableBlock(const Table& table, TableColumn::Rank lowest) {
  const std::vector<size_t> shown = ShownColumns(table, lowest);
  std::string names = "|";
  std::string rule = "|";
  for (const size_t c : shown) {
    names += " " + InertCell(table.columns[c].name) + " |";
    rule += AlignsLeft(table.columns[c].unit) ? "---|" : "--:|";
  }
  const auto line = [&table, shown](size_t row) {
    std::string text = "|";
    for (const size_t c : shown) {
      text += ' ';
      for (size_t level = IndentOf(table, row, c); level > 0; --level) text += "&emsp;";
      text += InertCell(CellText(table.rows[row][c], table.columns[c].unit)) + " |";
    }
    return text;
  };
  return {names + "\n" + rule + "\n", table.rows.size(), line, "row"};
}

std::string FactItem(char bullet, const Fact& fact) {
  if (fact.title.empty()) return "  - " + InertParagraph(fact.text);
  return fmt::format("{} **{}:** {}", bullet, InertText(fact.title), InertText(fact.text));
}

// They point into the document.
std::vector<MarkdownBlock> BlocksOf(const Document& document) {
  std::vector<MarkdownBlock> blocks;
  const auto add = [&](size_t count, std::function<std::string(size_t)> line) {
    if (count > 0) blocks.push_back({.count = count, .line = std::move(line)});
  };
  // Two lists in a row would become one if they had the same bullet.
  const auto next_bullet = [&] { return blocks.size() % 2 == 1 ? '-' : '*'; };
  for (const Passage& passage : document) {
    add(passage.headline.empty() ? 0 : 1,
        [&passage](size_t) { return "#### " + InertText(passage.headline); });
    add(passage.facts.size(), [&passage, bullet = next_bullet()](size_t i) {
      return FactItem(bullet, passage.facts[i]);
    });
    if (passage.table) blocks.push_back(TableBlock(*passage.table, passage.lowest));
    // Several plain lines would run together.
    const std::string start = passage.sentences.size() > 1 ? std::string{next_bullet(), ' '} : "";
    add(passage.sentences.size(),
        [&passage, start](size_t i) { return start + InertParagraph(passage.sentences[i]); });
  }
  return blocks;
}

// With the blank line that follows it.
std::string RenderBlock(const MarkdownBlock& block, MarkdownRoom room) {
  constexpr size_t kBytesForNote = 128;
  std::string text = block.head;
  size_t done = 0;
  for (; done < std::min(block.count, room.rows); ++done) {
    const std::string line = block.line(done);
    if (text.size() + line.size() + kBytesForNote > room.bytes) break;
    text += line + "\n";
  }
  if (done == block.count) return text + "\n";
  return fmt::format("{}\nLeft out to suit a comment: the last {} of {}.\n\n", text,
                     FormatCount(block.count - done), CountOf(block.count, block.noun));
}

}  // namespace

std::string ToMarkdown(const Document& document, MarkdownRoom room) {
  const std::vector<MarkdownBlock> blocks = BlocksOf(document);
  std::vector<std::string> texts;
  std::vector<size_t> smallest_first;
  for (const MarkdownBlock& block : blocks) {
    smallest_first.push_back(texts.size());
    texts.push_back(RenderBlock(block, room));
  }
  // Each block may take an equal share of what the smaller ones have left.
  std::ranges::stable_sort(smallest_first, {}, [&](size_t i) { return texts[i].size(); });
  size_t waiting = blocks.size();
  for (const size_t i : smallest_first) {
    const size_t share = room.bytes / waiting--;
    if (texts[i].size() > share) texts[i] = RenderBlock(blocks[i], {share, room.rows});
    room.bytes -= std::min(texts[i].size(), room.bytes);
  }
  std::string all = fmt::to_string(fmt::join(texts, ""));
  if (!all.empty()) all.pop_back();
  return all;
}

}  // namespace fleetprof
