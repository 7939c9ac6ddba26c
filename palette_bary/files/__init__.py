"""Reading and writing images and LUTs, finding inputs, and planning outputs."""
