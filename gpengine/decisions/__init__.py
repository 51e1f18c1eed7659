"""What to run next, where a curve crosses a value, and how two conditions differ, on arrays."""
