"""What is done with a finished corpus: export, search and word lists."""
