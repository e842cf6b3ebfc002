"""Getting an answer from a server politely: addresses, robots.txt, connections and rendering."""
