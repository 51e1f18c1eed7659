"""The shapes of requests and replies, and the OpenAPI document."""
