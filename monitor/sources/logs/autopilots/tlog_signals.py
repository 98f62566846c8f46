"""Where MAVLink telemetry keeps the standard signals."""

import numpy as np
from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from monitor.sources.logs.autopilots.ardupilot import Parameters, Servos, in_hover_mode
from monitor.sources.logs.autopilots.messages import Picker

_VTOL_TYPES = range(19, 26)  # of MAV_TYPE


def pick_signals(picker: Picker, parameters: Parameters) -> None:
    outputs = picker.find("SERVO_OUTPUT_RAW", instance=0)
    servos = Servos(outputs, "servo{}_raw".format, parameters) if outputs else None
    _pick_measurements(picker, servos)
    _pick_status(picker, servos, parameters)


def _pick_measurements(picker: Picker, servos: Servos | None) -> None:
    pick = picker.pick
    pick("p q r", "rad_s", "ATTITUDE", "rollspeed pitchspeed yawspeed")
    pick("phi theta psi", "rad", "ATTITUDE", "roll pitch yaw")
    pick("phi_ref theta_ref", "deg", "NAV_CONTROLLER_OUTPUT", "nav_roll nav_pitch")
    pick("ax ay az", "m_s2", "HIGHRES_IMU", "xacc yacc zacc")
    pick("ax ay az", "mg", "SCALED_IMU", "xacc yacc zacc")
    beat = picker.find("HEARTBEAT")
    if beat and beat.fields["autopilot"][0] == mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA:  # others send raw counts here
        pick("ax ay az", "mg", "RAW_IMU", "xacc yacc zacc")
    pick("airspeed groundspeed", "m_s", "VFR_HUD", "airspeed groundspeed")
    pick("altitude", "m", "VFR_HUD", "alt")
    pick("throttle", "percent", "VFR_HUD", "throttle")
    pick("north east", "m", "LOCAL_POSITION_NED", "x y")
    if servos:
        servos.pick_commands(picker)
        if "aileron" not in picker.picked:
            picker.log.remarks.append("No parameters say which servo is which; a map can take them as the commands.")


def _pick_status(picker: Picker, servos: Servos | None, parameters: Parameters) -> None:
    if state := picker.find("EXTENDED_SYS_STATE"):
        landed, vtol = state.fields["landed_state"], state.fields["vtol_state"]
        on_ground = np.where(landed == 0, np.nan, landed == mavlink.MAV_LANDED_STATE_ON_GROUND)
        picker.add("on_ground", "norm", state, on_ground, latched=True)
        wing_borne = np.where(vtol == 0, np.nan, vtol == mavlink.MAV_VTOL_STATE_FW)
        picker.add("wing_borne", "norm", state, wing_borne, latched=True)
    if not (beat := picker.find("HEARTBEAT")):
        return
    vehicle, modes = int(beat.fields["type"][0]), beat.fields["custom_mode"]
    if beat.fields["autopilot"][0] == mavlink.MAV_AUTOPILOT_PX4:
        pairs = set(zip(beat.fields["base_mode"].tolist(), modes.tolist(), strict=True))
        names = {mode: mavutil.interpret_px4_mode(base, mode) for base, mode in sorted(pairs)}
        names = {mode: name for mode, name in names.items() if list(names.values()).count(name) == 1}
    else:
        names = mavutil.mode_mapping_bynumber(vehicle) or {}
        # ArduPilot reports "standby" until it takes itself to be flying.
        standby = beat.fields["system_status"] == mavlink.MAV_STATE_STANDBY
        picker.add("on_ground", "norm", beat, standby * 1.0, latched=True)
    picker.add_mode(beat, modes, names)
    has_wings = vehicle == mavlink.MAV_TYPE_FIXED_WING or vehicle in _VTOL_TYPES
    hovering = in_hover_mode(modes, names) | (not has_wings) | bool(parameters.get("Q_TAILSIT_ENABLE"))
    if servos and (lifting := servos.lifting()) is not None:
        hovering = lifting | (beat.latest(hovering, servos.message.time_s, before=1) > 0)
        beat = servos.message
    picker.add("wing_borne", "norm", beat, 1.0 - hovering, latched=True)
