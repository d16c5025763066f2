"""From restored text to logits: the tokenizer and windows, the encoder and its heads, engines and n-grams."""
