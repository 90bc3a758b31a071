# Put POSTGRES_PASSWORD in a file named .env beside this one; docs/deployment.md has the rest.
x-chemoserve: &chemoserve
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    CHEMOSERVE_DATABASE_URL: postgresql://chemoserve@database/chemoserve
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  volumes:
    - data:/data
  depends_on:
    database:
      condition: service_healthy

services:
  api:
    <<: *chemoserve
    command: [serve, --workers, "0"]
    ports:
      - "127.0.0.1:8000:8000" # other machines come through a proxy that adds TLS

  worker:
    <<: *chemoserve
    command: [worker]
    healthcheck:
      disable: true # the image's check is for the API, whose /readyz counts the workers

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: chemoserve
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, chemoserve]
      interval: 3s
      retries: 20

volumes:
  data:
  database:
