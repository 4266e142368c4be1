# Copy .env.example to .env, fill it in, then: docker compose up --build
name: costline

x-database: &database
  COSTLINE_DATABASE_URL: postgresql://costline@postgres:5432/costline
  # Kept out of the URL, where @, / and % would need escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, as .env.example shows}

x-costline: &costline
  build: .
  # Any COSTLINE_* setting. What a service's `environment` sets comes first.
  env_file:
    - path: .env
      required: false
  init: true
  restart: unless-stopped
  # COSTLINE_MAX_FIT_SECONDS for the requests in hand, and a minute to hand jobs back and close.
  stop_grace_period: 360s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17.10-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: costline
      POSTGRES_DB: costline
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first sets up the volume answers on its socket only.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=costline"]
      interval: 3s
      retries: 20

  api:
    <<: *costline
    environment:
      <<: *database
      COSTLINE_API_KEYS: ${COSTLINE_API_KEYS:?set COSTLINE_API_KEYS, as .env.example shows}
      COSTLINE_ROOT_PATH: ${COSTLINE_ROOT_PATH:-}
      COSTLINE_CORS_ORIGINS: ${COSTLINE_CORS_ORIGINS:-}
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres:
        condition: service_healthy

  worker:
    <<: *costline
    command: [worker]
    environment:
      <<: *database
      # A worker has no use for the keys.
      COSTLINE_API_KEYS: ""
    healthcheck:
      # The image's check calls the HTTP port, which a worker does not open.
      disable: true
    depends_on:
      api:
        condition: service_healthy

volumes:
  postgres-data:
