// libFuzzer's entry points.
#include "harness/fuzzer.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "harness/mutator.h"

namespace fleetprof::test {
namespace {

const std::vector<std::string>& AllSeeds() {
  static const std::vector<std::string> seeds = Seeds();
  return seeds;
}

// No input meets this machine's credentials or cache, and one thread does all the work.
void SealEnvironment() {
  std::vector<std::string> names;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    for (const char* prefix : {"AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_", "FLEETPROF_", "KUBE"}) {
      if (variable.starts_with(prefix)) names.emplace_back(variable.substr(0, variable.find('=')));
    }
  }
  for (const std::string& name : names) unsetenv(name.c_str());
  const Location& scratch = Scratch().location();
  setenv("HOME", scratch.text().c_str(), 1);
  setenv("XDG_CACHE_HOME", scratch.Child("cache").text().c_str(), 1);
  setenv("XDG_STATE_HOME", scratch.Child("state").text().c_str(), 1);
  setenv("FLEETPROF_THREADS", "1", 1);
}

bool TryAndTidy(std::string_view input) {
  const bool taken = Try(Message(input));
  std::filesystem::remove_all(Scratch().location().Child("cache").text());
  return taken;
}

// No input is over 32 KiB, so more memory or time than this is a finding. Later flags win.
void AddDefaultFlags(int& count, char**& arguments) {
  static std::vector<std::string> defaults = {"-max_len=32768", "-malloc_limit_mb=64",
                                              "-rss_limit_mb=2048", "-timeout=10"};
  static std::vector<char*> all(arguments, arguments + count + 1);
  for (std::string& flag : defaults) all.insert(all.begin() + 1, flag.data());
  count = static_cast<int>(all.size() - 1);
  arguments = all.data();
}

}  // namespace

void Require(bool holds, std::source_location where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: this does not hold\n", where.file_name(), where.line());
  std::abort();
}

const TempDir& Scratch() {
  static const TempDir folder;
  return folder;
}

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  SealEnvironment();
  AddDefaultFlags(*count, *arguments);
  for (size_t i = 0; i < AllSeeds().size(); ++i) {
    if (TryAndTidy(AllSeeds()[i])) continue;
    fmt::print(stderr, "seed {} is refused, so it would lead nowhere\n", i);
    std::exit(1);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  TryAndTidy({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string mutated = Mutate(input, AllSeeds(), seed);
  return mutated.size() > room ? size : mutated.copy(reinterpret_cast<char*>(data), room);
}

}  // namespace fleetprof::test
