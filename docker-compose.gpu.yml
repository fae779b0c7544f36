# Gives Triton the GPUs. Switch it on with the COMPOSE_FILE lines of .env, so that every later
# `docker compose up` keeps it. With it, Triton does not start without a GPU.
services:
  triton:
    image: ${COMPOSE_PROJECT_NAME}-triton-gpu  # or compose would reuse the CPU's image
    pull_policy: never
    build:
      # A GPU keeps several cores busy with the text work. Set TAGGERS to the cores to spare.
      args: {EXTRAS: --extra train, DEVICE: cuda, TAGGERS: 6}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
