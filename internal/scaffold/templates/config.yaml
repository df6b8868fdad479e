# Settings for driftgate. Every key is optional, and flags win.
version: 1
<<- if .ChartTesting>>

# The charts to check come from ct.yaml.
<<- end>>
<<- if .Releases>>

# Each HelmRelease and Application is checked under its own settings.
<<- end>>
<<- if or .Charts (not .Releases)>>

# Charts are tried under all four reconcilers. A failing install or upgrade, or deleted data, is an
# error under any of them; another finding that holds for only some is a warning.
# Name those that install yours, and only they count.
# reconcilers: [helm4, flux]

# Each ci/*-values.yaml in a chart is checked. To check other values:
# targets:
#   - name: production
#     chart: charts/web
#     values: [deploy/production.yaml]
<<- end>>

failOn: error
<<- if .BumpsSeparately>>

# Chart versions rise in separate changes here. This also applies to driftgate release.
rules:
  version-not-bumped: off
<<- end>>

# To accept a finding:
# waivers:
#   - rule: leftovers
#     object: Secret/web
#     reason: It holds the key to the backups.
