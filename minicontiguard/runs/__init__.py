"""What surrounds the trainer: a run's folder, where it starts from, and its hardware."""
