#!/bin/sh
# Save a set's palette, and give it to a photo that was taken later.
set -eu
examples=$(dirname "$0")/..

palette-bary average "$examples/photos" --no-images --save-palette recolored/look.png --overwrite
palette-bary match "$examples/rocket.jpg" --to recolored/look.png -o recolored/later --overwrite
