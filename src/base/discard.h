#pragma once

#include <memory>
#include <utility>

namespace fleetprof {

void ReleaseOnAnotherThread(std::shared_ptr<const void> value);

// Frees a large value on a thread that no one waits for, since freeing many small blocks can take a
// tenth as long as making them. It must hold only memory: the process may end meanwhile.
template <typename T>
void Discard(T value) {
  ReleaseOnAnotherThread(std::make_shared<const T>(std::move(value)));
}

}  // namespace fleetprof
