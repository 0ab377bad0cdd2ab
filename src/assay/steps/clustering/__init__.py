"""Steps that find clusters, outliers and distances."""
