# The ingestor, the workers, the migrations and the command line. None of them runs a model.
FROM python:3.12.12-slim-bookworm AS build
RUN python3 -m pip install --quiet --target /opt/uv uv==0.14.0
ENV PATH=/opt/uv/bin:$PATH UV_COMPILE_BYTECODE=1
WORKDIR /source
# The dependencies come first, so that a change of source does not fetch them again.
COPY pyproject.toml uv.lock ./
RUN uv export --quiet --frozen --no-dev --no-emit-project --python python3 -o requirements.txt \
        --extra stack --prune onnx --prune onnxruntime \
    && uv venv --python python3 /opt/venv \
    && uv pip install --python /opt/venv --no-deps -r requirements.txt
COPY . .
RUN uv pip install --python /opt/venv --no-deps .

FROM python:3.12.12-slim-bookworm
# The base image drops the standard library's bytecode, and our user may not write it.
RUN python3 -m compileall -q -x '/(site-packages|tests?)/' /usr/local/lib/python3.12
RUN useradd --create-home --uid 10001 rejoinder
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/rejoinder
ENTRYPOINT ["rejoinder"]
