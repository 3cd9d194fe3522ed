"""One process of a training job each. They print READY once steps run, and never end."""
