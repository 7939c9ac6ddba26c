"""The trainers that `training` chooses from, each with its own networks and optimizer."""
