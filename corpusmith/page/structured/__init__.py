"""What a page or a document says of itself in a form for machines."""
