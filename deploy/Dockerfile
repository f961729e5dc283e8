# From the top of the checkout: docker build -f deploy/Dockerfile -t gigl-like .
FROM python:3.11-slim
# For GPUs, build with --build-arg TORCH=torch
ARG TORCH="torch --index-url https://download.pytorch.org/whl/cpu"
ARG EXTRAS=s3,serve
RUN pip install --no-cache-dir $TORCH
COPY pyproject.toml README.md LICENSE /src/
COPY gigl_like /src/gigl_like
RUN pip install --no-cache-dir "/src[$EXTRAS]" && useradd --create-home --uid 1000 worker
USER 1000
WORKDIR /home/worker
CMD ["gigl-like", "--help"]
