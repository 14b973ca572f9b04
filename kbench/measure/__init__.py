"""Verifying and timing.

`plan` turns options into jobs, a `station` runs each in its `worker`, and there `contest` has
`evaluate` verify a layer's rivals and `sampling` time them.
"""
