#!/bin/sh
cd "${1:-/var/lib/prometheus/node-exporter}" || exit
whichgpu health --format prometheus >whichgpu.new
[ $? != 2 ] && [ -s whichgpu.new ] && mv whichgpu.new whichgpu.prom
