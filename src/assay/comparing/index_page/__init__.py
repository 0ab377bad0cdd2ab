"""The page that lists and ranks the runs of an output folder."""
