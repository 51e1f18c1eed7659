"""A training table's kind of target, its columns' roles and its rows in use."""
