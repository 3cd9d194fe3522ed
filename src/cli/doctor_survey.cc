#include "cli/doctor_survey.h"

#include <fmt/core.h>

#include "base/text.h"
#include "import/files/profile_names.h"
#include "session/discovery/host_names.h"
#include "store/archive/archive.h"
#include "store/schemes/store_for.h"

namespace fleetprof::cli {
namespace {

struct Reason {
  std::string_view text;
  bool may_hide_profiles;
};

// The first whose mark is in a file's name applies.
constexpr std::pair<std::string_view, Reason> kReasonsByName[] = {
    {".incomplete", {"traces that were cut off when they were collected", true}},
    {"xplane",
     {"named almost like a profile: the name must end in .xplane.pb or .xplane.riegeli", true}},
    {"tfevents", {"TensorBoard event files, which hold no profile", false}},
    {".profile-empty", {"TensorBoard event files, which hold no profile", false}},
    {".pftrace", {"Perfetto traces, a format that is not read", false}},
    {".nsys-rep", {"Nsight reports, a format that is not read", false}},
    {".fleetprof-", {"fleetprof's own bookkeeping", false}},
};

Reason WhyNotAProfile(std::string_view name) {
  if (MayNameJsonTrace(name) || IsArchiveName(name)) {
    return {"JSON files and archives: fleetprof sessions looks inside them for profiles", false};
  }
  const std::string lower = ToLower(name);
  for (const auto& [mark, reason] : kReasonsByName) {
    if (lower.find(mark) != std::string::npos) return reason;
  }
  return {"other files", false};
}

class Surveyor {
 public:
  explicit Surveyor(Location root) : root_(std::move(root)) {}

  // Returns whether the listing reached its end.
  absl::StatusOr<bool> List(const Suffixes& suffixes, std::chrono::milliseconds time_limit,
                            Progress& progress) {
    const auto deadline = std::chrono::steady_clock::now() + time_limit;
    bool in_time = true;
    FP_RETURN_IF_ERROR(StoreFor(root_).List(root_, suffixes, [&](const ListPage& page) {
      for (const FileInfo& file : page.files) Add(file);
      for (const Problem& problem : page.problems) {
        if (!counted_.insert(problem.file).second) continue;
        Skip(problem.file, {problem.message, true});
      }
      progress.Update(fmt::format("Listing: {}, of which {}", CountOf(survey_.files, "file"),
                                  CountOf(survey_.profiles, "profile")));
      return in_time = std::chrono::steady_clock::now() < deadline;
    }));
    AddJsonTraces();
    return in_time;
  }

  void AddProfile(const FileInfo& file) {
    if (!counted_.insert(file.location.text()).second) return;
    ++survey_.files;
    if (file.size == 0) {
      return Skip(file.location.text(),
                  {"empty profiles: the writer was stopped, or hit its 2 GiB limit", true});
    }
    if (!file.location.InBucket() && !StoreFor(root_).Open(file.location).ok()) {
      Skip(file.location.text(), {"profiles that this user may not read", true});
      return OfferSample(file);
    }
    if (survey_.profiles++ == 0 || file.size < survey_.sample->size) survey_.sample = file;
    survey_.profile_bytes += file.size;
    survey_.sessions.insert(file.location.Parent());
    survey_.hosts.insert(HostNameOf(file.location));
  }

  void Add(const FileInfo& file) {
    const bool is_litter = IsSystemLitter(file.location.RelativeTo(root_));
    if (!is_litter && IsXSpaceName(file.location.Name())) {
      xspaces_.insert(LessSuffix(file.location));
      return AddProfile(file);
    }
    if (!is_litter && IsJsonTraceName(file.location.Name())) return json_traces_.push_back(file);
    ++survey_.files;
    Skip(file.location.text(), is_litter
                                   ? Reason{"a system's own files, such as macOS's ._*", false}
                                   : WhyNotAProfile(file.location.Name()));
    OfferSample(file);
  }

  Survey& survey() { return survey_; }

 private:
  static Location LessSuffix(const Location& file) {
    return file.Parent().Child(StemOf(file.Name()));
  }

  // Only at the end of a listing is it known which of them repeat an XSpace.
  void AddJsonTraces() {
    for (const FileInfo& file : std::exchange(json_traces_, {})) {
      if (!xspaces_.contains(LessSuffix(file.location))) {
        AddProfile(file);
      } else if (counted_.insert(file.location.text()).second) {
        ++survey_.files;
        Skip(file.location.text(), {"Chrome traces that repeat the profile beside them", false});
      }
    }
  }

  void OfferSample(const FileInfo& file) {
    if (survey_.profiles > 0) return;
    if (!survey_.sample || file.size < survey_.sample->size) survey_.sample = file;
  }

  void Skip(std::string_view path, Reason reason) {
    constexpr size_t kMostExamples = 3;
    SkippedFiles& skipped = survey_.skipped[std::string(reason.text)];
    skipped.may_hide_profiles = reason.may_hide_profiles;
    if (++skipped.count > kMostExamples) return;
    if (path.starts_with(root_.text() + "/")) path.remove_prefix(root_.text().size() + 1);
    skipped.examples.emplace_back(path);
  }

  const Location root_;
  Survey survey_;
  std::set<Location> xspaces_;
  std::vector<FileInfo> json_traces_;
  std::set<std::string> counted_;  // The profiles and problems, which both listings meet.
};

}  // namespace

absl::StatusOr<Survey> SurveyFolder(const Location& root, std::chrono::milliseconds time_limit,
                                    Progress& progress) {
  Surveyor surveyor(root);
  Survey& survey = surveyor.survey();
  FP_ASSIGN_OR_RETURN(survey.saw_all_files, surveyor.List({}, time_limit, progress));
  if (!survey.saw_all_files) {
    FP_ASSIGN_OR_RETURN(survey.saw_all_profiles,
                        surveyor.List(ProfileSuffixes(), time_limit, progress));
  }
  return std::move(survey);
}

Survey SurveyFile(const FileInfo& file) {
  Surveyor surveyor(file.location.Parent());
  IsArchiveName(file.location.Name()) ? surveyor.Add(file) : surveyor.AddProfile(file);
  return std::move(surveyor.survey());
}

}  // namespace fleetprof::cli
