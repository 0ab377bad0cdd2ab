"""Building, fitting, scoring and saving a model."""
