"""From labelled comments to a benchmark like DynEscape (appendix B of the paper).

Models come in as plain functions from texts to toxicity scores, so nothing here loads torch.
"""
