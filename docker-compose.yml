services:
  gpengine:
    build: .
    # The service has no authentication, so only this machine may reach it.
    ports:
      - "127.0.0.1:${GPENGINE_PORT:-8000}:8000"
    volumes:
      - data:/data
    init: true
    restart: unless-stopped

volumes:
  data:
