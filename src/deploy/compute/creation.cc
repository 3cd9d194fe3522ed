#include "deploy/compute/creation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "deploy/compute/create_arguments.h"
#include "deploy/compute/vms.h"
#include "deploy/zone.h"
#include "store/schemes/store_for.h"

namespace fleetprof::deploy::compute {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using State = hosting::VmReport::State;

constexpr std::string_view kDefaultMachineType = "c4-highmem-8";
constexpr std::array<std::string_view, 4> kArmSeries = {"a4x", "c4a", "n4a", "t2a"};
constexpr size_t kZonesSuggested = 10;
// Google allows ten queries a minute for the guest attributes of a VM.
constexpr auto kPause = 6s;

// The form of Compute Engine's names: of VMs, zones and machine types.
bool IsResourceName(std::string_view name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto fits = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '-'; };
  return !name.empty() && name.size() <= 63 && is_letter(name[0]) && name.back() != '-' &&
         std::ranges::all_of(name, fits);
}

std::string MachineTypeOf(const CreateRequest& request) {
  return request.machine_type.empty() ? std::string(kDefaultMachineType) : request.machine_type;
}

class Creation {
 public:
  Creation(const ProviderContext& context, const CreateRequest& request)
      : context_(context),
        request_(request),
        vms_(context),
        vm_{.platform = Platform::kCompute,
            .name = request.name.empty() ? NewInstanceName("xprof-") : request.name,
            .log_directory = request.log_directory.text(),
            .zone = request.zone} {}

  absl::StatusOr<Instance> Run() {
    FP_ASSIGN_OR_RETURN(const Subprocess call, Prepare());
    if (context_.dry_run) return vm_;
    if (context_.interrupted()) return absl::CancelledError("interrupted. No VM was made");
    if (const absl::Status inserted = Insert(call); !inserted.ok()) return AfterRefusal(inserted);
    if (const absl::Status healthy = AwaitHealth(); !healthy.ok()) return Abandon(healthy);
    LabelWithUrl();
    return vm_;
  }

 private:
  void Note(const std::string& text) const { context_.progress->PrintLine(text); }

  // Stages the bundle, and returns the command that makes the VM.
  absl::StatusOr<Subprocess> Prepare() const {
    context_.progress->Update("Packing the viewer");
    FP_ASSIGN_OR_RETURN(const hosting::Bundle bundle, hosting::MakeBundle());
    FP_ASSIGN_OR_RETURN(const hosting::StagedBundle place,
                        hosting::PlaceFor(bundle, request_.log_directory));
    const VmDescription description{.machine_type = MachineTypeOf(request_),
                                    .image = request_.image,
                                    .labels = {{std::string(kVersionLabel), "fleetprof"},
                                               {std::string(kFormatLabel), "1"},
                                               {std::string(kCreationLabel), id_}},
                                    .metadata = hosting::VmMetadata(place, request_.log_directory)};
    FP_ASSIGN_OR_RETURN(
        CreateFlags flags,
        CreateFlagsFor(description, vms_.ExtrasFor(ProviderContext::Command::kCreate)));
    for (const std::string& warning : flags.warnings) Note(warning);
    flags.flags.insert(flags.flags.begin(),
                       {"instances", "create", vm_.name, "--zone=" + vm_.zone});
    Subprocess call = vms_.Call(std::move(flags.flags));
    call.input = std::move(flags.input);

    if (context_.dry_run) {
      context_.show_plan(fmt::format(
          "# Stores this program ({}) at {}\n# Gives gcloud the startup script as its input\n{}",
          FormatBytes(bundle.archive.size()), ToPrintable(place.object.text()),
          CommandText(call.arguments)));
    } else if (!context_.interrupted()) {
      context_.progress->Update("Storing the viewer at " + place.object.text());
      FP_RETURN_IF_ERROR(hosting::StageBundle(bundle, request_.log_directory).status());
    }
    return call;
  }

  // Ctrl-C does not end gcloud here: Google would go on, and make a VM after we had looked for it.
  absl::Status Insert(Subprocess call) const {
    Note(fmt::format("Creating the VM {} ({}) in {}...", vm_.name, MachineTypeOf(request_),
                     vm_.zone));
    call.timeout = 15min;
    call.cancelled = [this, told = false]() mutable {
      if (context_.interrupted() && !std::exchange(told, true)) {
        Note("Interrupted. Waiting for the VM to exist. A second Ctrl-C leaves it to you: " +
             DeleteCommand());
      }
      return false;
    };
    return vms_.Run(call, "compute.instances.create, and iam.serviceAccounts.actAs").status();
  }

  absl::Status AfterRefusal(const absl::Status& refusal) const {
    const std::string said = MessageOf(refusal);
    const auto with = [&](const std::string& remedy) {
      return absl::Status(refusal.code(), fmt::format("cannot create the VM: {}{}{}", said,
                                                      said.ends_with('.') ? " " : ". ", remedy));
    };
    if (absl::IsAlreadyExists(refusal)) return with("Choose another name with -n");
    if (said.find("'resource.machineType'") != std::string::npos ||
        said.find("RESOURCE_POOL_EXHAUSTED") != std::string::npos) {
      return with(OtherZones());
    }
    if (absl::IsResourceExhausted(refusal) || said.find("Quota") != std::string::npos) {
      return with("Try a smaller machine with -m, or another region");
    }
    const absl::Status failure = WithContext("cannot create the VM", refusal);
    if (!absl::IsUnknown(refusal) && !absl::IsDeadlineExceeded(refusal)) return failure;

    // The request may have got through, and only its answer been lost.
    const auto made = vms_.Uninterruptible().List(
        {.zones = {vm_.zone}, .filters = {fmt::format("labels.{}={}", kCreationLabel, id_)}});
    if (!made.ok()) return with("The VM may exist even so. If it does: " + DeleteCommand());
    return made->empty() ? failure : Abandon(failure);
  }

  std::string OtherZones() const {
    const std::string type = MachineTypeOf(request_);
    const absl::StatusOr<std::string> listed =
        vms_.Run(vms_.Call({"machine-types", "list", fmt::format("--filter=name='{}'", type),
                            "--format=value(zone)"}),
                 "compute.machineTypes.list");
    if (!listed.ok()) return "Try another zone with -z, or another machine type with -m";
    std::vector<std::string_view> zones = Split(*listed, "\n");
    std::erase(zones, vm_.zone);
    if (zones.empty())
      return fmt::format("No other zone has {}: choose another type with -m", type);
    // Zones of the same region come first, and then those of the same continent.
    std::ranges::sort(zones, {}, [&](std::string_view zone) {
      return std::tuple(!zone.starts_with(RegionOf(vm_.zone) + "-"),
                        !zone.starts_with(vm_.zone.substr(0, vm_.zone.find('-'))), zone);
    });
    zones.resize(std::min(zones.size(), kZonesSuggested));
    return fmt::format("Choose another machine type with -m, or a zone that has {}: {}", type,
                       fmt::join(zones, ", "));
  }

  absl::Status AwaitHealth() {
    const Clock::time_point start = Clock::now();
    std::string step = "booting";
    while (!context_.interrupted()) {
      const auto report = vms_.Report(vm_);
      if (absl::IsPermissionDenied(report.status()) || absl::IsUnauthenticated(report.status())) {
        return WithContext("cannot ask the VM how it is", report.status());
      }
      if (report.ok() && *report) {
        if ((*report)->state != State::kWorking) return Conclude(**report);
        if (step != (*report)->message) Note("The VM is " + (*report)->message + "...");
        step = (*report)->message;
      }
      if (Clock::now() - start >= request_.timeout && !context_.interrupted()) {
        return absl::DeadlineExceededError(
            fmt::format("the viewer was not ready within {} (--timeout allows more): {}",
                        FormatMilliseconds(static_cast<double>(request_.timeout.count())),
                        report.ok() ? "the VM was still " + step : MessageOf(report.status())));
      }
      for (auto paused = 0ms; paused < kPause && !context_.interrupted(); paused += 50ms) {
        context_.progress->Update(
            fmt::format("Waiting for the viewer: {}, {} s", step, (Clock::now() - start) / 1s));
        std::this_thread::sleep_for(50ms);
      }
    }
    return absl::CancelledError("interrupted");
  }

  absl::Status Conclude(const hosting::VmReport& report) {
    if (report.state == State::kFailed) {
      return absl::FailedPreconditionError("the viewer did not start: " + report.message);
    }
    vm_.url = report.url;
    vm_.status = "running";
    if (vm_.url.empty()) Note("There is no shareable URL, but `connect` works: " + report.message);
    return absl::OkStatus();
  }

  // Only `xprofiler list` needs it, and `list` for a VM that is stopped.
  void LabelWithUrl() const {
    constexpr size_t kStart = std::string_view("https://").size();
    const size_t end = vm_.url.rfind("-dot-");
    if (end == std::string::npos || end <= kStart) return;
    const std::string backend = vm_.url.substr(kStart, end - kStart);
    if (ProxyUrl(backend, vm_.zone) != vm_.url) return;
    const auto labelled =
        vms_.Run(vms_.Call({"instances", "add-labels", vm_.name, "--zone=" + vm_.zone,
                            fmt::format("--labels={}={}", kBackendLabel, backend)}),
                 "compute.instances.setLabels");
    if (labelled.ok()) return;
    Note("The viewer works, but Google's xprofiler will not know its URL: " +
         MessageOf(labelled.status()));
  }

  absl::Status Abandon(const absl::Status& cause) const {
    std::string fate = "The VM was deleted; --auto-delete-on-failure-off would keep it";
    if (request_.keep_on_failure) {
      const Subprocess log =
          vms_.Call({"instances", "get-serial-port-output", vm_.name, "--zone=" + vm_.zone});
      fate = fmt::format("The VM is kept, and billed. `{}` shows its log, and `{}` removes it",
                         CommandText(log.arguments), DeleteCommand());
    } else {
      const absl::Status deleted = vms_.Uninterruptible().Delete(vm_.zone, {vm_.name});
      if (!deleted.ok() && !absl::IsNotFound(deleted)) {
        fate = fmt::format(
            "The VM is still there, and billed, as it could not be deleted: {}. "
            "Then run `{}`",
            MessageOf(deleted), DeleteCommand());
      }
    }
    return {cause.code(), MessageOf(cause) + ". " + fate};
  }

  std::string DeleteCommand() const {
    Words words = {"fleetprof", "delete", "-z", vm_.zone, "-n", vm_.name};
    if (!context_.tools.project.empty()) words.push_back("--project=" + context_.tools.project);
    return CommandText(words);
  }

  const ProviderContext& context_;
  const CreateRequest& request_;
  const Vms vms_;
  const std::string id_ = RandomId();
  Instance vm_;
};

}  // namespace

absl::Status CheckVmRequest(const CreateRequest& request) {
  const Location& directory = request.log_directory;
  if (directory.scheme() != Location::Scheme::kGcs ||
      ("/" + std::string(directory.key())).find("//") != std::string::npos) {
    return absl::InvalidArgumentError(fmt::format(
        "{}: a VM needs gs://BUCKET or gs://BUCKET/PATH, with no empty part. Without -z, a viewer "
        "on this machine shows any directory",
        directory.text()));
  }
  const std::string type = MachineTypeOf(request);
  for (const std::string& name : {request.name, request.zone, type}) {
    if (name.empty() || IsResourceName(name)) continue;
    return absl::InvalidArgumentError(fmt::format(
        "'{}' is no name of Compute Engine's: up to 63 small letters, digits and inner dashes, "
        "starting with a letter",
        name));
  }
  const bool is_arm = std::ranges::count(kArmSeries, type.substr(0, type.find('-'))) > 0;
  if (is_arm != (hosting::BundleArchitecture() == "arm64")) {
    return absl::InvalidArgumentError(
        fmt::format("the VM runs this very program, which is built for {}, and {} cannot. Choose "
                    "another machine type with -m",
                    hosting::BundleArchitecture(), type));
  }
  return StoreFor(directory).List(directory, {}, [](const ListPage&) { return false; });
}

absl::StatusOr<Instance> CreateVm(const ProviderContext& context, const CreateRequest& request) {
  return Creation(context, request).Run();
}

}  // namespace fleetprof::deploy::compute
