"""What the command line shows. Users' text is never read as markup or control codes."""
