# Gives Triton the GPUs: docker compose -f docker-compose.yml -f docker-compose.gpu.yml up -d
services:
  triton:
    build:
      args: {EXTRAS: --extra train}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
