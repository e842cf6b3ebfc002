"""What the nodes of one crawl share in MySQL: leases on their own lives, on hosts, addresses and files."""
