#!/bin/sh
# Look a folder over, try an average on a contact sheet, then commit to it.
set -eu
examples=$(dirname "$0")/..

palette-bary inspect "$examples/photos"
palette-bary average "$examples/photos" --strength 0.8 --no-images \
    --preview recolored/trial.png --overwrite
palette-bary average "$examples/photos" --strength 0.8 -o recolored/shoot --overwrite
