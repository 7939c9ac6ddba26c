#!/bin/sh
# Fit a LUT on one frame of a clip, and grade the whole clip with it in ffmpeg.
set -eu
examples=$(dirname "$0")/..

mkdir -p recolored/video
ffmpeg -v error -y -loop 1 -i "$examples/rocket.jpg" -t 1 -vf "crop=480:360:4*n:0" \
    -pix_fmt yuv420p recolored/video/clip.mp4
ffmpeg -v error -y -i recolored/video/clip.mp4 -frames:v 1 recolored/video/frame.png

palette-bary match recolored/video/frame.png --to "$examples/photos/coffee.jpg" \
    --lut cube --no-images -o recolored/video/luts --overwrite
ffmpeg -v error -y -i recolored/video/clip.mp4 -vf lut3d=recolored/video/luts/frame.png.cube \
    -pix_fmt yuv420p recolored/video/graded.mp4
