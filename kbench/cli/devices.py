"""`kbench devices`."""


def command() -> None:
    """List the OpenCL devices, launch a kernel on each, and give the cure for any fault."""
    from kbench.opencl import discovery
    from kbench.report.text import table

    found = discovery.survey(afresh=True)
    default = discovery.select(found, None)
    rows, notes = [], []
    for index, finding in enumerate(found.devices):
        device = finding.device
        assert device
        launch = "failed" if finding.fault else "ok, default" if device is default else "ok"
        size = f"{device.compute_units} units, {device.memory_bytes / 2**30:.1f} GiB"
        rows.append([str(index), device.name, device.kind, device.driver, size, launch])
        if finding.also_under:
            notes.append(f"Device {index} is also offered by {', '.join(finding.also_under)}.")
    headers = ["index", "device", "kind", "driver", "size", "test kernel"]
    print(table(headers, rows) if rows else "No OpenCL device was found.")
    for finding in found.devices + found.others:
        if finding.fault:
            notes.append(finding.complaint())
        elif finding.library and not finding.device:
            notes.append(f"The driver {finding.library} offers no device.")
    for note in notes + found.advice:
        print(f"\n{note}")
