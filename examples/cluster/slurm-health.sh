#!/bin/sh
PATH=/usr/local/bin:/usr/bin:/bin
report=$(whichgpu health --expect-gpus 8)
[ $? = 1 ] || exit 0 # A typing error here must not drain the cluster.
scontrol update NodeName="$SLURMD_NODENAME" State=drain Reason="$(echo "$report" | head -n 1)"
exit 1
