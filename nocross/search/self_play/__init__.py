"""A network playing itself with the guided search, for training and for datasets."""
