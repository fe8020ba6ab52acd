# The service with PostgreSQL. Settings go in .env beside this file; docs/deployment.md has the steps.
name: gradeline

x-gradeline: &gradeline
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    GRADELINE_DATABASE_URL: postgresql://gradeline@database/gradeline
    # Not in the URL, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
  volumes:
    - data:/var/lib/gradeline
  depends_on:
    database:
      condition: service_healthy
  stop_grace_period: 40s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  service:
    <<: *gradeline
    ports:
      - 127.0.0.1:8000:8000

  # After set-up: docker compose up -d --scale worker=2
  worker:
    <<: *gradeline
    command: [worker, --port, "8000"]
    deploy:
      replicas: 0

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: gradeline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during initialisation listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gradeline]
      interval: 5s
      retries: 20

volumes:
  data:
  database:
