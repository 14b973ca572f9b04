"""What one sample of a verified convolution is, and the figures that its samples give."""

from statistics import median
from time import perf_counter
from typing import Any

from kbench.measure import pulse, stopping
from kbench.measure.caches import evict_host
from kbench.measure.evaluate import Verified
from kbench.measure.job import Settings
from kbench.measure.placement import apart, helpers_of
from kbench.measure.sampling import BLOCK_S, Series, repeat_for


class Timer:
    def __init__(self, verified: Verified, settings: Settings) -> None:
        self.verified, self._conv = verified, verified.conv
        self._cold, self._with_weights = settings.cache == "cold", settings.weights == "included"
        sample = self._device_ms if self._conv.has_device_clock else self._wall_ms
        self.series = Series(sample, settings.limits, rewarm=not self._cold)
        self._helpers: list[int] = []

    def take_turn(self) -> None:
        if not self.series.blocks:
            self._helpers = helpers_of(self.series.warm_up)
        with apart(self._helpers):
            self.series.take_block()

    def figures(self) -> dict[str, Any]:
        """The row's figures. Stages, and a GPU's wall time, come from calls of their own."""
        conv = self._conv
        ms, low, high = stopping.estimate(self.series.blocks)
        wall_ms = median(repeat_for(BLOCK_S, self._wall_ms)) if conv.has_device_clock else ms
        executed = conv.executed_flops
        return {
            "rel_error": self.verified.rel_error,
            "ms": ms,
            "ms_low": low,
            "ms_high": high,
            "wall_ms": wall_ms,
            "samples": self.series.samples,
            "stopped": self.series.stopped,
            "gflops": self.verified.case.problem.flops / ms / 1e6,
            "executed_gflops": None if executed is None else executed / ms / 1e6,
            "workspace_bytes": int(conv.workspace_bytes),
            "prepare_ms": self.verified.prepare_ms,
            "stage_ms": self._stages() or {"fused": ms},
            "unit": conv.unit,
        }

    def _stages(self) -> dict[str, float]:
        with apart(self._helpers):
            if not self._stage_ms():
                return {}
            runs = repeat_for(BLOCK_S, self._stage_ms)
        weights = {"weights": self.verified.prepare_ms} if self._with_weights else {}
        return weights | {stage: float(median(run[stage] for run in runs)) for stage in runs[0]}

    def _stage_ms(self) -> dict[str, float]:
        self._before_call()
        return self._conv.stage_ms()

    def _device_ms(self) -> float:
        self._before_call()
        return float(self._conv.device_ms(with_weights=self._with_weights))

    def _wall_ms(self) -> float:
        self._before_call()
        run = self._load_and_run if self._with_weights else self._conv.run
        started = perf_counter()
        run()
        return 1e3 * (perf_counter() - started)

    def _load_and_run(self) -> None:
        self._conv.load_weights()
        self._conv.run()

    def _before_call(self) -> None:
        pulse.beat()
        if self._cold:
            self._conv.evict()
            if not (self.verified.case.target.on_gpu and self._conv.has_device_clock):
                evict_host()
