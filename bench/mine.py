"""A simulated mine, whose travel times are known in closed form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

type Array = np.ndarray[Any, Any]


def ricker(times: Array, peak_hz: float) -> Array:
    square = (np.pi * peak_hz * times) ** 2
    return np.asarray((1 - 2 * square) * np.exp(-square))


@dataclass
class Mine:
    """The speed is `speed` at z = 0, and grows by `gradient` with each metre of depth, so rays are arcs."""

    sensors: Array
    speed: float = 5500
    gradient: float = 0

    def speed_at(self, z: Any) -> Any:
        return self.speed - self.gradient * z

    def travel_times(self, source: Array) -> Array:
        distances = np.linalg.norm(self.sensors - source, axis=1)
        if self.gradient == 0:
            return np.asarray(distances / self.speed)
        speeds = self.speed_at(self.sensors[:, 2]) * self.speed_at(source[2])
        return np.asarray(np.arccosh(1 + (self.gradient * distances) ** 2 / (2 * speeds)) / self.gradient)

    def record(self, tremors: dict[float, Array], seconds: float, rate: float, peak_hz: float, seed: int) -> Array:
        """Frames of int16. `tremors` has the places by origin time. A wavelet's peak is 30 times the noise."""
        frames = np.random.default_rng(seed).standard_normal((int(seconds * rate), len(self.sensors)), np.float32) * 100
        reach = int(3 * rate / peak_hz)
        for origin, source in tremors.items():
            for sensor, arrival in enumerate(origin + self.travel_times(source)):
                near = np.arange(-reach, reach) + int(arrival * rate)
                frames[near, sensor] += 3000 * ricker(near / rate - arrival, peak_hz)
        return np.asarray(frames.round().astype("<i2"))

    def write_sensors(self, path: Path) -> None:
        path.write_text(
            "sensor,x_m,y_m,z_m\n" + "".join(f"S{n},{x},{y},{z}\n" for n, (x, y, z) in enumerate(self.sensors))
        )
