#!/bin/sh
# The stores and the users stay: a store may hold the only copy of a state.
set -e

# For a removal dpkg says "remove", and rpm 0. Anything else is an upgrade.
case "$1" in
remove | 0)
	if [ -z "$DPKG_ROOT" ] && [ -d /run/systemd/system ]; then
		systemctl disable --now nigari.service nigari-worker.service nigari-gateway.service
	fi
	;;
esac
