# Helm 3 and Helm 4 both read this form. Helm 3 refuses the newer one, which has an apiVersion.
name: driftgate
version: 0.1.0
usage: see what Helm, Flux and Argo CD really do with a chart
description: |-
  Runs driftgate: helm driftgate check CHART

  Helm keeps -n and --kubeconfig for itself. A namespace is passed on if it is not Helm's current one.
  For --cluster existing, run driftgate directly.
platformCommand:
  - command: ${HELM_PLUGIN_DIR}/helm-plugin/run.sh
hooks:
  install: '"$HELM_PLUGIN_DIR/helm-plugin/install.sh"'
  update: '"$HELM_PLUGIN_DIR/helm-plugin/install.sh"'
