#!/bin/bash
# Runs a command as the first process of a machine whose disk is the folder DISK laid over the
# Debian root BASE. It must start in new mount, process and cgroup namespaces.
# Usage: enter_root.sh BASE DISK COMMAND...
set -euo pipefail
base=$1 disk=$2
shift 2

mkdir -p "$disk"/{changes,work,root}
mount -t overlay overlay -o "index=off,lowerdir=$base,upperdir=$disk/changes,workdir=$disk/work" "$disk/root"
cd "$disk/root"

# The kernel's settings and devices are those of the machine that runs the tests: keep them so.
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero random urandom; do
  touch dev/$device
  mount --bind /dev/$device dev/$device
done
ln -s /proc/self/fd dev/fd
install -m 666 /dev/null dev/termination-log

pivot_root . mnt
umount --lazy /mnt
exec setpriv --bounding-set -sys_module,-sys_time,-sys_rawio,-sys_boot,-mknod,-audit_control,-syslog "$@"
