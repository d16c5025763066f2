"""The two halves of `learn`: teaching a copy of a detector, and the gate that decides whether it may be written."""
