#!/bin/sh
# Remove the flicker from a time-lapse, and keep its fade into dusk.
set -eu
examples=$(dirname "$0")/..

python "$examples/make_inputs.py" frames recolored/frames
palette-bary deflicker recolored/frames --window 9 -o recolored/steady --overwrite
