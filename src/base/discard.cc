#include "base/discard.h"

#include <system_error>
#include <thread>

namespace fleetprof {

void ReleaseOnAnotherThread(std::shared_ptr<const void> value) {
  try {
    std::thread([held = std::move(value)] {}).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): this thread has freed it.
  }
}

}  // namespace fleetprof
