"""A run as a script or a notebook that calls the libraries directly."""
