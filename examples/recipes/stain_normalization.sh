#!/bin/sh
# Give slides one stain. Their white ground neither votes nor changes.
set -eu
examples=$(dirname "$0")/..

python "$examples/make_inputs.py" slides recolored/slides
palette-bary average recolored/slides --exact --keep white -o recolored/normalized --overwrite
