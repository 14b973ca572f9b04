"""`kbench list`."""

import textwrap


def command() -> None:
    """List the implementations, with their layouts, precisions and knobs."""
    from kbench.impls import registry
    from kbench.report.text import table

    rows, faults = [], []
    users: dict[tuple[str, str], list[str]] = {}
    for name in registry.names():
        try:
            found = registry.load(name)
            rows.append([name, ", ".join(found.layouts), ", ".join(found.precisions)])
        except (Exception, SystemExit) as error:
            rows.append([name, "failed to import", ""])
            faults.append(f"{name} failed to import: {type(error).__name__}: {error}")
            continue
        for knob in found.knobs.items():
            users.setdefault(knob, []).append(name)
    print(table(["implementation", "layouts", "precisions"], rows))

    sections: dict[str, list[tuple[str, str]]] = {}
    for knob, names in users.items():
        sections.setdefault(", ".join(names), []).append(knob)
    width = max((len(name) for name, _ in users), default=0)
    for heading, knobs in sections.items():
        print("\n" + textwrap.fill(f"Knobs of {heading}:", 100, break_on_hyphens=False))
        for name, meaning in knobs:
            line = f"  {name:{width}}  {meaning}"
            print(textwrap.fill(line, 100, subsequent_indent=" " * (width + 4)))
    if faults:
        print("", *faults, sep="\n")
