#include "base/progress.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/text.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;

constexpr auto kQuietStart = 300ms;
constexpr auto kTerminalInterval = 100ms;
constexpr auto kLogInterval = 5s;

bool StandardErrorIsTerminal() {
  const char* term = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

void Write(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Progress::Progress()
    : on_terminal_(StandardErrorIsTerminal()),
      next_draw_(std::chrono::steady_clock::now() + (on_terminal_ ? kQuietStart : kLogInterval)) {}

void Progress::Update(std::string_view text) {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + (on_terminal_ ? kTerminalInterval : kLogInterval);
  if (on_terminal_) {
    // Wrapping is off while the line is written, so that one erase always removes it.
    Write("\r\x1b[K\x1b[?7l" + ToPrintable(text) + "\x1b[?7h");
    drawn_ = true;
  } else {
    Write(ToPrintable(text) + "\n");
  }
}

void Progress::PrintLine(std::string_view text) {
  const std::lock_guard lock(mutex_);
  Erase();
  Write(ToPrintable(text) + "\n");
}

void Progress::Clear() {
  const std::lock_guard lock(mutex_);
  Erase();
}

void Progress::Erase() {
  if (drawn_) Write("\r\x1b[K");
  drawn_ = false;
}

}  // namespace fleetprof
