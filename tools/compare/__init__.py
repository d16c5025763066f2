"""Our figures beside Detoxify's, on the sets that no detector of ours is trained on."""
