"""New rows, from their cells to their predictions and the reasons for them."""
