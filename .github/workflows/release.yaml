# Needs the repository variable REGISTRY (a host), and REGISTRY_PATH (a lower-case path below it).
# It logs in with the workflow's own token, unless REGISTRY_USER and REGISTRY_PASSWORD are set.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yaml
  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
      PREFIX: ${{ vars.REGISTRY }}/${{ vars.REGISTRY_PATH }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Package the chart
        run: |
          make .tools/demo
          .venv/bin/python -m hack.release "$GITHUB_REF_NAME" "$PREFIX/agentpackage" dist \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Log in
        env:
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: docker login "$REGISTRY" --username "$LOGIN" --password-stdin <<< "$PASSWORD"
      - name: Publish the image
        run: |
          docker build --tag "$PREFIX/agentpackage:${GITHUB_REF_NAME#v}" .
          docker push "$PREFIX/agentpackage:${GITHUB_REF_NAME#v}"
      - name: Publish the chart
        run: .tools/env/bin/helm push dist/agentpackage-*.tgz "oci://$PREFIX/charts"
