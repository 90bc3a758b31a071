# Any Debian with Python 3.11 or newer and its venv module will do as BASE.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
ARG EXTRAS=s3
RUN python3 -m venv /opt/chemoserve
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY solvers solvers
COPY service service
RUN /opt/chemoserve/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]"
# Compiled for the processor that builds the image. On another kind, each container compiles them again, once.
ENV NUMBA_CACHE_DIR=/var/cache/chemoserve
RUN /opt/chemoserve/bin/python -m chemosolve.warm

FROM ${BASE}
RUN useradd --system --uid 10001 --user-group chemoserve && install -d -o chemoserve -g chemoserve -m 700 /data
COPY --from=build /opt/chemoserve /opt/chemoserve
COPY --from=build --chown=10001 /var/cache/chemoserve /var/cache/chemoserve
ENV PATH=/opt/chemoserve/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/chemoserve \
    MPLCONFIGDIR=/var/cache/chemoserve/matplotlib \
    CHEMOSERVE_HOST=0.0.0.0 \
    CHEMOSERVE_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000, 5); c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["chemoserve"]
CMD ["serve"]
