# Any Debian-like base with Python 3.11 or later will do. With SQLite before 3.42, it cannot open newer files.
ARG BASE=python:3.13-slim-trixie

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY examples examples
COPY service service
RUN python3 -m venv /opt/costline \
    && /opt/costline/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/costline/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
RUN useradd --uid 10001 --user-group --create-home --shell /usr/sbin/nologin costline \
    && install --directory --owner costline --group costline /data
COPY --from=build /opt/costline /opt/costline
# Without COSTLINE_DATABASE_URL the SQLite file goes under /data: mount a volume there to keep it.
ENV PATH=/opt/costline/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    XDG_DATA_HOME=/data
USER 10001:10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=4); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["costline"]
# On this address the service refuses to start without COSTLINE_API_KEYS.
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
