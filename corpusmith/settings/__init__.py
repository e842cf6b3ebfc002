"""What the user asked for: the settings, their XML, the start URLs and the scope."""
