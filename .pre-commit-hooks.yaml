# Both compare the work tree with HEAD. In a repository with no commit yet, set `args: []`.
- id: driftgate
  name: driftgate
  description: Check what Helm, Flux and Argo CD will do with the changed charts. The first run builds driftgate, which takes minutes.
  language: golang
  entry: driftgate check
  args: [--base, HEAD]
  files: \.(ya?ml|tpl|json|tgz|lock)$
  pass_filenames: false

- id: driftgate-system
  name: driftgate
  description: The same, with the driftgate that is on the PATH.
  language: system
  entry: driftgate check
  args: [--base, HEAD]
  files: \.(ya?ml|tpl|json|tgz|lock)$
  pass_filenames: false
