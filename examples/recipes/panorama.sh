#!/bin/sh
# Give the overlapping frames of a panorama one exposure and white balance, before stitching.
set -eu
examples=$(dirname "$0")/..

python "$examples/make_inputs.py" panorama recolored/panorama
palette-bary harmonize recolored/panorama -o recolored/even --overwrite
