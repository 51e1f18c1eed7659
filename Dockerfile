FROM python:3.13-slim AS build
RUN python -m venv /opt/gpengine
WORKDIR /source
COPY pyproject.toml README.md ./
COPY gpengine gpengine
COPY service service
RUN /opt/gpengine/bin/pip install --no-cache-dir ".[postgres]"

FROM python:3.13-slim
RUN useradd --uid 10001 --no-create-home gpengine \
    && install --directory --owner gpengine --group gpengine /data
COPY --from=build /opt/gpengine /opt/gpengine
ENV PATH=/opt/gpengine/bin:$PATH \
    GPENGINE_HOST=0.0.0.0 \
    GPENGINE_PORT=8000 \
    GPENGINE_DATA_DIR=/data \
    GPENGINE_MAKE_FIRST_KEY=true
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# http.client, because the image has no curl and urllib would obey a proxy setting.
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['GPENGINE_PORT'])); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["gpengine"]
CMD ["serve"]
