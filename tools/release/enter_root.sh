#!/bin/bash
# Makes FOLDER the root of new mount and process namespaces, prints a line, and keeps them until
# its standard input closes. Their mounts and processes go with them.
# Usage: unshare --mount --pid --fork enter_root.sh FOLDER [SHARED_FOLDER PLACE_INSIDE]...
set -euo pipefail
mount --bind "$1" "$1"
cd "$1"
shift

mount -t proc proc proc
mount --rbind /sys sys
mount --rbind /dev dev
while [ $# -gt 0 ]; do
  mkdir -p "$1" ".$2"
  mount --bind "$1" ".$2"
  shift 2
done

# Unlike chroot, this lets the tests make namespaces of their own.
pivot_root . mnt
exec /bin/bash -c 'umount --lazy /mnt && echo ready && read -r'
