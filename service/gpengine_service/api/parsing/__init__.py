"""Bodies, forms, query strings and headers to typed fields."""
