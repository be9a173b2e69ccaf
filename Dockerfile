FROM python:3.14-slim

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md requirements.txt /source/
COPY app /source/app
COPY cypher /source/cypher
COPY loaders /source/loaders
RUN pip install --no-cache-dir --constraint /source/requirements.txt "/source[dask]" \
    && rm -rf /source \
    && useradd --create-home --uid 1000 relmine \
    && install --directory --owner relmine /state /data

# Compiled kernels and downloads go to the volume too, so that they outlive the container.
ENV RELMINE_HOME=/state/home XDG_CACHE_HOME=/state/cache RELMINE_DATA_DIR=/data
USER relmine
WORKDIR /data
VOLUME /state
EXPOSE 8000
CMD ["relmine", "serve", "--host", "0.0.0.0"]
