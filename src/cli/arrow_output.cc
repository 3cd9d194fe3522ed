#include "cli/arrow_output.h"

#include <unistd.h>

#include <cstdio>

#include "table/arrow.h"

namespace fleetprof::cli {

Flag ArrowFlag(bool* arrow) {
  return {"--arrow", "", "Print the rows as an Apache Arrow (Feather) file", arrow};
}

absl::Status CheckArrowOutput(bool has_other_format) {
  if (has_other_format) return absl::InvalidArgumentError("choose --arrow or another format");
  if (isatty(STDOUT_FILENO) == 0) return absl::OkStatus();
  return absl::InvalidArgumentError("--arrow is not text: send it to a file with > FILE.arrow");
}

void PrintArrow(const ColumnarTable& table) {
  // Through stdio's buffer, each piece would take two system calls.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const auto print = [](std::string_view bytes) {
    const bool is_written = std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size();
    return is_written ? absl::OkStatus() : absl::CancelledError();
  };
  WriteArrow(table, print).IgnoreError();
}

}  // namespace fleetprof::cli
