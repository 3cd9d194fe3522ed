// Preloaded, it makes each listing of a folder under SLOW_MOUNT wait for SLOW_MOUNT_MS, as a
// mounted bucket's would. It stands in for FUSE, which a container may lack.
#include <dirent.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

// NOLINTNEXTLINE(readability-*): the C library declares it.
extern "C" DIR* opendir(const char* path) {
  const char* const mount = std::getenv("SLOW_MOUNT");
  const char* const delay = std::getenv("SLOW_MOUNT_MS");
  if (mount != nullptr && delay != nullptr && std::string_view(path).starts_with(mount)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(std::strtol(delay, nullptr, 10)));
  }
  return reinterpret_cast<decltype(&opendir)>(dlsym(RTLD_NEXT, "opendir"))(path);
}
