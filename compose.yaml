# Bridge with a PostgreSQL of its own. See docs/install.md.
name: bridge

services:
  bridge:
    build: .
    restart: unless-stopped
    init: true
    # Holds POSTGRES_PASSWORD, and any BRIDGE_ settings.
    env_file: .env
    environment:
      BRIDGE_DATABASE_URL: postgres://bridge:${POSTGRES_PASSWORD}@postgres/bridge
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - home:/home/bridge
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: bridge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env, as docs/install.md shows}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first, temporary server listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bridge]
      interval: 5s
      retries: 12

volumes:
  home:
  postgres:
