"""Charts and tables of classifiers and their labels, as functions of stored results."""
