#!/bin/sh
# Runs fleetprof with the bundle's own loader and libraries, so that the machine's do not matter.
self=$0
[ ! -L "$self" ] || self=$(readlink -f -- "$self")
case $self in
  */*) root=${self%/*}/.. ;;
  *) root=.. ;;
esac
# shellcheck disable=SC2016 # The loader expands $ORIGIN.
exec "$root"/lib/ld-linux* --library-path '$ORIGIN/../lib' "$root/libexec/fleetprof" "$@"
