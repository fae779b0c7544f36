# Triton with the tagger. Release 24.12 is Ubuntu 24.04 with Python 3.12, and its Python backend
# runs only on that Python, so the environment is built from the image's own.
FROM nvcr.io/nvidia/tritonserver:24.12-py3
COPY . /source
WORKDIR /source
# A GPU needs torch, which "--extra train" brings.
ARG EXTRAS
RUN deploy/install /opt/venv $EXTRAS --prune streamlit --prune altair --prune praw --prune psycopg
# The backend ignores PYTHONPATH, and takes the environment of the first python3 on PATH.
ENV PATH=/opt/venv/bin:$PATH
RUN rejoinder triton-repo /models
RUN useradd --create-home --uid 10001 rejoinder
USER 10001
WORKDIR /home/rejoinder
CMD ["tritonserver", "--model-repository=/models"]
