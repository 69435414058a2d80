"""The three Kubernetes kinds, and the files that hold them."""
