#!/bin/sh
# Match the clips of two cameras, or make a LUT for an editor. ffmpeg only makes the inputs.
set -eu
examples=$(dirname "$0")/..

mkdir -p recolored/cameras
film() {
    ffmpeg -v error -y -loop 1 -i "$examples/photos/coffee.jpg" -t 1 \
        -vf "crop=480:360:4*n:0,$1" -pix_fmt yuv420p "recolored/cameras/$2"
}
film colorchannelmixer=bb=0.8 warm.mp4
film colorchannelmixer=rr=0.8,eq=gamma=1.2 cool.mov

palette-bary average recolored/cameras --videos -o recolored/matched --overwrite
palette-bary match recolored/cameras/cool.mov --to recolored/cameras/warm.mp4 \
    --lut cube --no-images -o recolored/luts --overwrite
