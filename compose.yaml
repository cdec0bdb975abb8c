# Hearth on PostgreSQL and Redis. Put POSTGRES_PASSWORD and any HEARTH_* settings in .env: see docs/operating.md.
name: hearth

x-hearth: &hearth
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://hearth@postgres/hearth
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    REDIS_URL: redis://redis/0
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *hearth
    command: [web, --host, 0.0.0.0]
    # For a TLS proxy on this machine to reach.
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 35s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as http; http.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s
      start_period: 60s

  worker:
    <<: *hearth
    command: [worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hearth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hearth]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes the workers, so it has nothing to keep.
    command: [redis-server, --save, ""]

volumes:
  database:
