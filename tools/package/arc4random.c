// The one function that Debian 12's libstdc++ takes from glibc 2.36, for std::random_device.
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

__attribute__((visibility("hidden"))) uint32_t arc4random(void) {
  uint32_t value;
  while (getrandom(&value, sizeof value, 0) != sizeof value) {
    if (errno != EINTR) abort();  // As glibc's does: it has no way to report a failure.
  }
  return value;
}
