#!/bin/sh
# No service is started or restarted: a restart interrupts runs, so its time is the operator's choice.
set -e

# dpkg sets DPKG_ROOT when it installs into another root.
if [ -n "$DPKG_ROOT" ]; then
	exec systemd-sysusers --root="$DPKG_ROOT" nigari.conf
fi
systemd-sysusers nigari.conf
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
