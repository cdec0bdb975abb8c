FROM python:3.13-slim AS build
RUN python -m venv /opt/hearth
COPY requirements.txt /source/
RUN /opt/hearth/bin/pip install --no-cache-dir --only-binary :all: --requirement /source/requirements.txt
COPY . /source/
RUN /opt/hearth/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.13-slim
# PNG exports need a font.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-liberation && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home hearth && install -d -o hearth -m 700 /data
COPY --from=build /opt/hearth /opt/hearth
ENV PATH=/opt/hearth/bin:$PATH HEARTH_DATA=/data NUMBA_CACHE_DIR=/home/hearth/kernels
USER 10001
WORKDIR /home/hearth
# Compiles the readers now, so that a new worker's first job does not wait for that.
RUN python -c "import profiler_site.warm"
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["hearth"]
CMD ["serve", "--host", "0.0.0.0"]
