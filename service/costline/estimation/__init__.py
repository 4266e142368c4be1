"""Fits, validates and predicts, on arrays.

A `term` is a column of the design matrix, and a `predictor` is what a spec lists, which makes one or more terms. The
`line` is the linear predictor, which a link turns into the target's units. A `root` R of a covariance has R @ R.T equal
to it. `shares` are weights that sum to 1. A `set` is a training set: all rows, or all but a fold.
"""
