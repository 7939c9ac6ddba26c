"""One file per command. Each reads as the stages of `pipeline`, in order."""
