#!/bin/bash
# Downloads the bundle at FLEETPROF_BUNDLE (gs://BUCKET/OBJECT), checks it against
# FLEETPROF_BUNDLE_SHA256, and unpacks it so that FLEETPROF_FOLDER/bin/fleetprof runs it.
set -euo pipefail
umask 022

readonly denied=77

# fail CAUSE [STATUS]
fail() {
  echo "$1" >&2
  exit "${2:-1}"
}

# Prints nothing where there is no service account. A new pod's may take some seconds to appear.
authorization() {
  [ "${NO_GCE_CHECK:-}" != true ] || return 0
  local server=${GCE_METADATA_HOST:-metadata.google.internal}
  curl --silent --fail --noproxy '*' --max-time 10 --retry 3 --retry-connrefused \
    --header 'Metadata-Flavor: Google' \
    "http://$server/computeMetadata/v1/instance/service-accounts/default/token" |
    sed -n 's/.*"access_token" *: *"\([^"]*\)".*/Authorization: Bearer \1/p' || true
}

download() {
  local path=${FLEETPROF_BUNDLE#gs://} endpoint=${STORAGE_EMULATOR_HOST:-https://storage.googleapis.com}
  local bucket=${path%%/*} object=${path#*/} status
  # The token comes through a pipe, since other users can read a command's arguments.
  status=$(authorization | curl --silent --show-error --header @- --connect-timeout 10 \
    --speed-limit 1 --speed-time 30 --retry 4 --output "$1" --write-out '%{http_code}' \
    "${endpoint%/}/storage/v1/b/$bucket/o/${object//\//%2F}?alt=media" 2>"$1.error") ||
    fail "cannot download $FLEETPROF_BUNDLE: $(tail -n 1 "$1.error"). A machine with no external address needs Private Google Access or Cloud NAT"
  case $status in
    200) ;;
    401 | 403)
      fail "cannot read $FLEETPROF_BUNDLE: permission denied (HTTP $status). The viewer's service account needs roles/storage.objectUser on gs://$bucket, and a VM the cloud-platform scope" $denied
      ;;
    404) fail "$FLEETPROF_BUNDLE is gone. Run \`fleetprof create\` again, which puts it back" ;;
    *) fail "cannot download $FLEETPROF_BUNDLE: HTTP $status. Try again later" ;;
  esac
}

for program in curl sha256sum tar gzip; do
  command -v $program >/dev/null || fail "this image has no $program, which fetches the viewer. Use Debian 12 with curl"
done

mkdir -p -- "$FLEETPROF_FOLDER"
cd -- "$FLEETPROF_FOLDER"
if [ ! -d "$FLEETPROF_BUNDLE_SHA256" ]; then
  rm -rf partial
  mkdir -p partial/unpacked
  trap 'rm -rf partial' EXIT
  download partial/archive
  [ "$(sha256sum <partial/archive)" = "$FLEETPROF_BUNDLE_SHA256  -" ] ||
    fail "$FLEETPROF_BUNDLE has the wrong checksum, so it was not run. Delete that object, and run \`fleetprof create\` again"
  tar --extract --gzip --no-same-owner --file partial/archive --directory partial/unpacked
  partial/unpacked/bin/fleetprof --version >/dev/null 2>&1 ||
    fail "$FLEETPROF_BUNDLE does not run on this $(uname -m) machine. Choose a machine of the architecture that \`fleetprof create\` ran on"
  # A power cut must not leave a finished name on unfinished files.
  sync --file-system partial/unpacked
  mv partial/unpacked "$FLEETPROF_BUNDLE_SHA256"
fi
ln -sfn "$FLEETPROF_BUNDLE_SHA256/bin" bin
