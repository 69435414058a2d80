# Any image with Python 3.11 or newer, pip and venv.
ARG BASE=python:3.11-slim

FROM $BASE AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY operator operator
RUN pip wheel --no-deps --wheel-dir dist . \
 && python -m venv /opt/agentpackage \
 && /opt/agentpackage/bin/pip install --no-cache-dir -c constraints.txt "$(echo dist/*.whl)[run]"

FROM $BASE
COPY --from=build /opt/agentpackage /opt/agentpackage
# pip has compiled everything, and the root file system is read-only.
ENV PATH=/opt/agentpackage/bin:$PATH PYTHONDONTWRITEBYTECODE=1
USER 65532:65532
ENTRYPOINT ["agentpkg"]
