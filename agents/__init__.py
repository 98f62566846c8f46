"""Controllers: arrays in, actions out."""
