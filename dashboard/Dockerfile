# The dashboard. It needs neither the models nor Kafka.
FROM python:3.12.12-slim-bookworm AS build
COPY . /source
WORKDIR /source
RUN deploy/install /opt/venv --prune onnx --prune onnxruntime

FROM python:3.12.12-slim-bookworm
COPY --from=build /opt/venv /opt/venv
RUN useradd --create-home --uid 10001 rejoinder
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/rejoinder
ENTRYPOINT ["rejoinder"]
