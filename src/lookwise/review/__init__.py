"""The page on which people check and correct results, and its local server."""
