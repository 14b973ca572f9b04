"""Searching the knobs, and using what was found.

`schedule` shares a budget out in `step`s, each of which times what `search` proposes. The
`database` keeps the `records`, and `advice` turns them into a run's knobs.
"""
