#!/bin/sh
# Look a folder over, try an average on a contact sheet, then commit to it.
set -eu
examples=$(dirname "$0")/..

python "$examples/make_inputs.py" shoot recolored/shoot
palette-bary inspect recolored/shoot
palette-bary average recolored/shoot --no-images --preview recolored/trial.png --overwrite
palette-bary average recolored/shoot -o recolored/after --overwrite
