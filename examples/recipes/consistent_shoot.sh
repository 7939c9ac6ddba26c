#!/bin/sh
# Look a folder over, try an average on a contact sheet, then commit to it.
set -eu
examples=$(dirname "$0")/..

palette-bary inspect "$examples/photos"
palette-bary average "$examples/photos" --natural --no-images \
    --preview recolored/trial.png --overwrite
palette-bary average "$examples/photos" --natural -o recolored/shoot --overwrite
