"""The workspace on disk: datasets, and the models, outputs and rows made from them."""
