#!/bin/sh
folder=$(mktemp -d nodes.XXXXXX) || exit
"$@" whichgpu snapshot --depth management -o "$folder/"
for node in "$folder"/*.json; do
  echo "$(basename "$node" .json): $(whichgpu health --from "$node" | head -n 1)"
done
whichgpu diff "$folder"
