#!/bin/sh
# Learn an edit from one photo before and after, and give it to other photos.
set -eu
examples=$(dirname "$0")/..

python "$examples/make_inputs.py" edit recolored/edit
palette-bary match recolored/edit/before.png --to recolored/edit/after.png \
    --lut cube --no-images -o recolored/edit/lut --overwrite
palette-bary apply recolored/edit/lut/before.png.cube "$examples/photos" \
    -o recolored/edited --overwrite
