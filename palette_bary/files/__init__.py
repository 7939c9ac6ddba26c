"""Reading and writing images and LUTs, finding inputs, and writing outputs whole."""
