"""What the libraries lack, as ordinary estimators and functions."""
