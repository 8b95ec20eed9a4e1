#!/bin/sh
folder=$(mktemp -d nodes.XXXXXX) || exit
"$@" whichgpu snapshot --depth management -o "$folder/"
for node in "$folder"/*.json; do
  echo "$(basename "$node" .json): $(whichgpu health --from "$node" | sed -n 1p)"
done
whichgpu diff "$folder"
