# The ingestor, the workers and the migrations. None of them runs a model.
FROM python:3.12.12-slim-bookworm AS build
COPY . /source
WORKDIR /source
RUN deploy/install /opt/venv --extra stack --prune onnx --prune onnxruntime

FROM python:3.12.12-slim-bookworm
COPY --from=build /opt/venv /opt/venv
RUN useradd --create-home --uid 10001 rejoinder
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/rejoinder
ENTRYPOINT ["rejoinder"]
