#!/bin/bash
# Makes a Debian 12 VM a fleetprof viewer. Compute Engine runs it as root at every boot. All that
# differs between VMs comes from their metadata, and is never read as shell text.
set -Eeuo pipefail
umask 022

readonly instance=http://${GCE_METADATA_HOST:-metadata.google.internal}/computeMetadata/v1/instance
readonly program=/opt/fleetprof/bin/fleetprof
readonly port=6006
readonly registration=/var/lib/fleetprof/proxy.json

ask_metadata() {
  curl --silent --show-error --fail --noproxy '*' --max-time 10 --retry 6 --retry-connrefused \
    --header 'Metadata-Flavor: Google' "$@"
}

# report STATE TEXT. Guest attributes take only ten requests a minute, so the steps are few.
report() {
  echo "fleetprof: $1 $2"
  ask_metadata --request PUT --data-raw "$1 $2" --output /dev/null \
    "$instance/guest-attributes/fleetprof/status" || true
}

fail() {
  report failed "$1"
  exit 1
}

# In a subshell the failure is left to the parent, which may be expecting it.
trap '[ "$BASH_SUBSHELL" -gt 0 ] || fail "the startup script stopped at line $LINENO. Run \`journalctl -u google-startup-scripts\` on the VM"' ERR

install_program() {
  local fetch bundle sha256 cause
  fetch=$(ask_metadata "$instance/attributes/fleetprof-fetch-script")
  bundle=$(ask_metadata "$instance/attributes/fleetprof-bundle")
  sha256=$(ask_metadata "$instance/attributes/fleetprof-bundle-sha256")
  cause=$(FLEETPROF_BUNDLE=$bundle FLEETPROF_BUNDLE_SHA256=$sha256 FLEETPROF_FOLDER=/opt/fleetprof \
    bash -c "$fetch" 2>&1) || fail "$cause"
}

# write_unit NAME DESCRIPTION COMMAND
write_unit() {
  cat >"/etc/systemd/system/$1.service" <<UNIT
[Unit]
Description=$2
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=$3
SyslogIdentifier=$1
Restart=always
RestartSec=5
User=fleetprof
Environment=XDG_CACHE_HOME=/var/cache XDG_STATE_HOME=/var/lib
CacheDirectory=fleetprof
StateDirectory=fleetprof
NoNewPrivileges=yes
CapabilityBoundingSet=
ProtectSystem=strict
ProtectHome=yes
PrivateTmp=yes

[Install]
WantedBy=multi-user.target
UNIT
}

install_services() {
  id fleetprof >/dev/null 2>&1 ||
    useradd --system --home-dir /var/lib/fleetprof --shell /usr/sbin/nologin fleetprof
  mkdir -p /etc/fleetprof
  ask_metadata --output /etc/fleetprof/log-directory "$instance/attributes/xprofiler_log_directory"
  # The directory stays out of the unit, where quotes, % and $ have meanings.
  cat >/etc/fleetprof/serve <<SERVE
#!/bin/bash
IFS= read -r -d '' directory </etc/fleetprof/log-directory
exec $program serve "\$directory" --host 127.0.0.1 --port $port --proxy-auth
SERVE
  chmod +x /etc/fleetprof/serve
  write_unit fleetprof "fleetprof viewer" /etc/fleetprof/serve
  write_unit fleetprof-agent "fleetprof's shareable URL" \
    "$program proxy-agent --registration $registration --viewer 127.0.0.1:$port"
  systemctl daemon-reload
}

last_words_of_viewer() {
  journalctl --sync
  journalctl --boot --identifier fleetprof --lines 1 --output cat | sed 's/^fleetprof: //'
}

start_viewer() {
  systemctl --quiet enable fleetprof
  systemctl restart fleetprof
  local deadline=$((SECONDS + 240))
  until curl --silent --fail --noproxy '*' --max-time 60 --output /dev/null \
    "http://127.0.0.1:$port/readyz"; do
    systemctl --quiet is-active fleetprof || fail "the viewer stopped: $(last_words_of_viewer)"
    [ $SECONDS -lt $deadline ] ||
      fail "the viewer cannot list the log directory. Run \`journalctl -u fleetprof\` on the VM"
    sleep 0.2
  done
}

share_viewer() {
  local outcome
  if outcome=$(setpriv --reuid fleetprof --regid fleetprof --clear-groups --no-new-privs \
    env HOME=/var/lib/fleetprof XDG_CACHE_HOME=/var/cache \
    $program proxy-register --registration $registration 2>&1); then
    systemctl --quiet enable fleetprof-agent
    systemctl restart fleetprof-agent
    report ready "${outcome##*$'\n'}"
  else
    report ready-without-url "${outcome#fleetprof: }"
  fi
}

report working "downloading the viewer"
install_program
report working "starting the viewer"
install_services
start_viewer
report working "registering the shareable URL"
share_viewer
