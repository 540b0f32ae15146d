"""What a pipeline's steps do to each column on its way to the estimator."""
