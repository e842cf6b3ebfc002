"""A keyword index over a corpus, with snippets and concordances."""
