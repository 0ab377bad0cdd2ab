"""The steps that most experiments use, in a package for each topic."""
