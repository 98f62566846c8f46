"""The named tunings of the IDHP controller."""

from typing import NamedTuple


class Preset(NamedTuple):
    pitch_rate: float  # the longitudinal actor's learning rate
    roll_rate: float  # the lateral actor's
    critic_rate: float
    target_rate: float
    sideslip_cost: float  # against 1 for the roll rate's error
    bank_scale: float  # the lateral actor sees bank times this
    model_bandwidth_rad_s: float  # of the low-pass filter before the model; 0 for none
    model_gate_deg_s: float  # the model learns only while a surface moves this fast
    normaliser: float
    leak: float  # per second and squared deg/s of rate error
    multisine: bool  # richer excitation in training
    ideal_plant: bool  # tuned for perfect sensors and actuators without lag


_ROBUST = Preset(
    pitch_rate=24.0,
    roll_rate=12.0,
    critic_rate=4.0,
    target_rate=0.1,
    sideslip_cost=10.0,
    bank_scale=0.2,
    model_bandwidth_rad_s=3.0,
    model_gate_deg_s=1.0,
    normaliser=10.0,
    leak=0.3,
    multisine=True,
    ideal_plant=False,
)

PRESETS = {
    "robust": _ROBUST,
    "cautious": _ROBUST._replace(pitch_rate=16.0, roll_rate=8.0, leak=0.7),
    "thesis": Preset(
        pitch_rate=5.0,
        roll_rate=1.0,
        critic_rate=2.0,
        target_rate=1.0,
        sideslip_cost=100.0,
        bank_scale=1.0,
        model_bandwidth_rad_s=0.0,
        model_gate_deg_s=0.0,
        normaliser=0.0,
        leak=0.0,
        multisine=False,
        ideal_plant=True,
    ),
}
