"""The parts of `learn`: the lesson book, the teaching of a copy of a detector, and the gate that the copy must pass."""
