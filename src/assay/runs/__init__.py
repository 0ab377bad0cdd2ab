"""Running an experiment into its folder, reading that folder, and its report."""
