#!/bin/sh
# Puts a viewer's token for Prometheus and a random password for Grafana into the folder $1, unless
# they are there. The files are readable by all, so only those two should be able to reach the folder.
set -eu
cd "$1"

tokens=$(voxhold token list)
if ! echo "$tokens" | grep -q '^prometheus '; then
    rm -f prometheus-token
elif [ ! -s prometheus-token ]; then
    voxhold token revoke prometheus
fi
if [ ! -s prometheus-token ]; then
    issued=$(voxhold token create prometheus --role viewer)
    echo "$issued" | sed -n 's/^token: *//p' >prometheus-token
fi

[ -s grafana-password ] || head -c 18 /dev/urandom | base64 >grafana-password
