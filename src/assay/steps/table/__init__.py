"""Steps that change the table's rows and columns, and the split."""
