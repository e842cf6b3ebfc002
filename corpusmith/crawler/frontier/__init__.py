"""Which URL is fetched next: the scheduler, and what it knows of each host."""
