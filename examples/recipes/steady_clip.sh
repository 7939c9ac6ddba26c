#!/bin/sh
# Remove the flicker from a clip. ffmpeg only makes the input.
set -eu
examples=$(dirname "$0")/..

mkdir -p recolored
ffmpeg -v error -y -loop 1 -i "$examples/rocket.jpg" -t 0.8 -pix_fmt yuv420p \
    -vf "crop=480:360:4*n:0,eq=gamma='1+0.1*sin(2*n)':eval=frame" recolored/flickering.mp4

palette-bary deflicker recolored/flickering.mp4 -o recolored/steady \
    --preview recolored/steady/plot.png --overwrite
