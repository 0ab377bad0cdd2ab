"""The methods that the courses teach, in a package for each topic. Each is optional."""
