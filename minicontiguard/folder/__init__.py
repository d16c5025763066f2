"""The only code that knows a model folder: saving, verifying, loading and migrating."""
