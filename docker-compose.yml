# One container:            docker compose up --build
# PostgreSQL and workers:   docker compose up --build --scale worker=2 api worker
# The second needs POSTGRES_PASSWORD. docs/operations.md has the rest.

x-image: &image
  build: .
  init: true
  restart: unless-stopped

x-on-postgres: &on-postgres
  <<: *image
  profiles: [postgres]
  depends_on:
    postgres:
      condition: service_healthy

x-database: &database
  GPENGINE_DATABASE_URL: postgresql://gpengine@postgres/gpengine
  # Outside the URL, so that no character of it needs escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:-}

services:
  gpengine:
    <<: *image
    environment:
      GPENGINE_API_KEY: ${GPENGINE_API_KEY:-}
    # Keys travel in the clear, so other machines should come through a proxy that adds TLS.
    ports:
      - "127.0.0.1:${GPENGINE_PORT:-8000}:8000"
    volumes:
      - data:/data

  postgres:
    image: postgres:17
    profiles: [postgres]
    restart: unless-stopped
    environment:
      POSTGRES_USER: gpengine
      # Left empty, the image refuses to make a database. A `:?` would stop the default service too.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that runs during set-up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gpengine]
      interval: 5s
      retries: 12

  api:
    <<: *on-postgres
    environment:
      <<: *database
      GPENGINE_API_KEY: ${GPENGINE_API_KEY:-}
    ports:
      - "127.0.0.1:${API_PORT:-8001}:8000"

  worker:
    <<: *on-postgres
    command: [worker]
    environment:
      <<: *database
      # Containers can't see each other, so each would otherwise take every core.
      GPENGINE_WORKERS: 1
      GPENGINE_FIT_THREADS: ${GPENGINE_FIT_THREADS:-1}
    healthcheck:
      disable: true # the image's check is of HTTP, which a worker doesn't serve

volumes:
  data:
  postgres:
