"""Steps, the state that passes between them, and running a plan of them."""
