// XSpace files, from their bytes to every view of a session.
#include "harness/fuzzer.h"
#include "harness/profiles.h"
#include "harness/views.h"
#include "import/import_host.h"
#include "import/xla/program_library.h"
#include "import/xplane/capture_window.h"
#include "import/xplane/xspace_reader.h"
#include "session/stored/summary.h"
#include "store/memory_file.h"

namespace fleetprof::test {
namespace {

constexpr uint32_t kUse = 1, kProfile = 2;  // A profile for each host.
constexpr int64_t kDecode = 0, kSomeSteps = 1, kFirstView = 2;
constexpr int64_t kUses = kFirstView + kViews.size();
constexpr size_t kMostHosts = 3;

// Small chunks make the reader guess where events begin, which must change nothing.
bool Decode(std::string_view bytes) {
  const auto file = std::make_shared<MemoryFile>(bytes);
  const absl::Status window = ReadCaptureWindow(*file).status();
  Require(window.ok() || absl::IsDataLoss(window));
  absl::StatusOr<Trace> whole = ReadXSpace(file);
  const absl::StatusOr<Trace> in_chunks = ReadXSpace(file, 64);
  Require(whole.ok() == in_chunks.ok());
  if (!whole.ok()) return false;
  Require(whole->EventCount() == in_chunks->EventCount() && whole->begin == in_chunks->begin &&
          whole->end == in_chunks->end);
  // What guards the cache against unsound summaries must let through those that are made.
  if (const absl::StatusOr<HostModel> model = ImportXSpace(*std::move(whole)); model.ok()) {
    ProgramLibrary programs;
    const std::string summary = stored::EncodeSummary(Summarise("", *model, programs));
    Require(stored::DecodeSummary(summary) || model->trace.end > kMaxPicos);
  }
  return ViewArguments(*in_chunks);
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (int64_t use = 0; use < kUses; ++use) {
    for (const std::string& profile : SeedProfiles()) {
      seeds.push_back(Int(kUse, use) + Sub(kProfile, profile));
    }
    if (use < kFirstView) continue;
    const auto profile = use % 2 == 0 ? CpuProfile : GpuProfile;
    seeds.push_back(Int(kUse, use) + Sub(kProfile, profile(0)) + Sub(kProfile, profile(3)));
  }
  return seeds;
}

bool Try(Message input) {
  const int64_t use = static_cast<uint64_t>(input.Int(kUse)) % kUses;
  if (use == kDecode) return Decode(input.Text(kProfile));
  std::vector<std::string> profiles;
  for (const Message profile : input.Children(kProfile)) profiles.emplace_back(profile.bytes());
  if (profiles.empty() || profiles.size() > kMostHosts) return false;
  const Session session = SessionOf(profiles);
  return use == kSomeSteps ? ViewSelectedTables(session, {.steps = StepRange{1, 2}})
                           : kViews[use - kFirstView](session);
}

}  // namespace fleetprof::test
