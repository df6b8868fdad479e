name: Build driftgate
description: Restore driftgate from the cache, or build it. Only the main action uses this one.

inputs:
  source:
    description: The main action's tree.
  key:
    description: The cache key.
  binary:
    description: Where to put the binary.

# No step here may have a post hook: this folder is gone by the end of the job.
# Actions are pinned by commit, since a policy that demands that covers these too.
runs:
  using: composite
  steps:
    - id: cache
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ inputs.binary }}
        key: ${{ inputs.key }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ inputs.source }}
      env:
        BINARY: ${{ inputs.binary }}
      run: bash action/build.sh "$BINARY"

    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ inputs.binary }}
        key: ${{ inputs.key }}
