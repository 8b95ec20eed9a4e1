#!/bin/sh
PATH=/usr/local/bin:/usr/bin:/bin
report=$(whichgpu health --expect-gpus 8)
status=$?
[ $status -le 1 ] || logger "whichgpu health gave no answer: exit status $status"
[ $status = 1 ] || exit 0 # Drain on 1 alone, so that a broken script cannot drain every node.
scontrol update NodeName="$SLURMD_NODENAME" State=drain Reason="$(echo "$report" | head -n 1)"
exit 1
