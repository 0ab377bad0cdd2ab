"""Drawing functions: each takes an empty figure and small arrays.

They run in another process. A module here imports matplotlib only inside its functions, so that
a step can name a drawing without loading it.
"""
