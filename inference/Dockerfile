# Triton with the models. Release 24.12 is Ubuntu 24.04 with Python 3.12, and its Python backend
# runs only on that Python, so the environment is built from the image's own.
FROM nvcr.io/nvidia/tritonserver:24.12-py3
RUN python3 -m pip install --quiet --no-cache-dir --target /opt/uv uv==0.14.0
ENV PATH=/opt/uv/bin:$PATH UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# The dependencies come first, so that a change of source does not fetch them again.
COPY pyproject.toml uv.lock ./
# A GPU needs torch, which "--extra train" brings.
ARG EXTRAS
RUN uv export --quiet --frozen --no-dev --no-emit-project --python python3 -o requirements.txt \
        --extra stack $EXTRAS --prune faust-streaming --prune aiokafka \
        --prune streamlit --prune altair --prune praw --prune psycopg \
    && uv venv --python python3 /opt/venv \
    && uv pip install --python /opt/venv --no-deps -r requirements.txt
COPY . .
RUN uv pip install --python /opt/venv --no-deps .
# The backend ignores PYTHONPATH, and takes the environment of the first python3 on PATH.
ENV PATH=/opt/venv/bin:$PATH
ARG DEVICE
ARG TAGGERS
RUN rejoinder triton-repo /models --device ${DEVICE:-cpu} --taggers ${TAGGERS:-3}
RUN useradd --create-home --uid 10001 rejoinder
USER 10001
WORKDIR /home/rejoinder
CMD ["tritonserver", "--model-repository=/models"]
