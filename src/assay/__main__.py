from assay.cli import program

program()
